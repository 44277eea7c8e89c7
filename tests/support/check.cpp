#include "support/check.h"

#include <algorithm>

#include "causalcheck/driver/check.h"

namespace causalcheck::test {

FileReport checkText(const std::string& fileName, std::string text,
                     const driver::Arguments& arguments) {
  return driver::checkInMemory(fileName, std::move(text), arguments);
}

FileReport checkFile(const std::filesystem::path& path, const driver::Arguments& arguments) {
  return driver::checkOneFile(path.string(), arguments);
}

std::vector<std::string> rulesIn(const FileReport& report, Severity severity) {
  std::vector<std::string> ids;
  for (const DesignReport& design : report.designs) {
    for (const Finding& finding : design.findings) {
      if (finding.severity() >= severity) ids.emplace_back(finding.rule->id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace causalcheck::test
