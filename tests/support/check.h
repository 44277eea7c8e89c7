#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/driver/arguments.h"

namespace causalcheck::test {

/// Runs `check` within this process. The extension of `fileName` gives the syntax.
FileReport checkText(const std::string& fileName, std::string text,
                     const driver::Arguments& arguments = {});
FileReport checkFile(const std::filesystem::path& path, const driver::Arguments& arguments = {});

/// The rule ids of all findings of at least `severity`, sorted.
std::vector<std::string> rulesIn(const FileReport& report, Severity severity = Severity::Note);

}  // namespace causalcheck::test
