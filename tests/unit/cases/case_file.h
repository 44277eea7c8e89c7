#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "causalcheck/support/source.h"

namespace causalcheck::test {

/// An input that carries its own expectations: in JSON `x-expect`, `x-verdict` and `x-args`, and
/// in other syntaxes the comments `// expect:`, `// verdict:` and `// args:`.
class CaseFile {
 public:
  explicit CaseFile(std::filesystem::path path);

  /// The JSON report of `check`. A file in `x-args` is looked for beside the case.
  nlohmann::json check() const;
  const std::optional<std::string>& verdict() const { return verdict_; }
  /// Sorted "line:column rule" entries, each at the start of the element that expects it.
  std::vector<std::string> expected() const;
  /// The same for a report. A finding counts for the innermost expecting element around it.
  std::vector<std::string> reported(const nlohmann::json& report) const;

 private:
  struct Expectation {
    LineColumn begin;
    LineColumn end;
    std::vector<std::string> rules;
  };
  void readJson(SourceFile& file);
  void readComments(std::string_view text);
  const Expectation* expectationFor(const nlohmann::json& finding) const;

  std::filesystem::path path_;
  std::vector<std::string> arguments_;
  std::optional<std::string> verdict_;
  /// Outer elements come before inner ones.
  std::vector<Expectation> expectations_;
};

}  // namespace causalcheck::test
