#include "driver/run/settings_file.h"

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/driver/input.h"
#include "causalcheck/driver/run.h"

namespace causalcheck::driver {

void readSettingsFile(const std::string& path, const std::function<void(json::Document&)>& read) {
  const auto sources = std::make_shared<Sources>();
  try {
    json::Document document(readSource(*sources, path));
    read(document);
    document.finish();
  } catch (const InputError& error) {
    throw SettingsError({path, sources, {{.findings = error.findings(), .unreadable = true}}});
  }
}

void checkSettingsVersion(json::Value version) {
  if (version.integer<std::uint32_t>(1) > 1) {
    version.fail(kInputBadValue, "this version is not known; the newest is 1",
                 "Upgrade causalcheck to read this file.");
  }
}

std::filesystem::path resolvedPath(const std::filesystem::path& path) {
  // The file's own name is kept, so that a link to a design is configured where the link lies.
  const std::filesystem::path absolute = std::filesystem::absolute(path);
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(absolute.parent_path(), error);
  return ((error ? absolute.parent_path() : folder) / absolute.filename()).lexically_normal();
}

}  // namespace causalcheck::driver
