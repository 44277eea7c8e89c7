#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "causalcheck/input/json/document.h"

namespace causalcheck::driver {

/// Parses a configuration or baseline file and hands it to `read`. Throws `SettingsError`.
void readSettingsFile(const std::string& path, const std::function<void(json::Document&)>& read);

/// Records an error unless the value is the version number 1.
void checkSettingsVersion(json::Value version);

/// The same for every spelling of one file, whether or not it exists.
std::filesystem::path resolvedPath(const std::filesystem::path& path);

}  // namespace causalcheck::driver
