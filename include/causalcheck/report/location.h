#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/support/source.h"

namespace causalcheck::report {

/// A span as people read it. Without a position, `source` is null and the lines are 0.
struct Location {
  std::string_view file;
  const SourceFile* source = nullptr;
  LineColumn begin;
  /// One past the last character.
  LineColumn end;
  std::vector<Origin> origins;
};

Location locate(const Sources& sources, Span span);
/// A span without a position is put in the report's own file.
Location locate(const FileReport& report, Span span);

/// "file:line:column", as far as they are known.
std::string placeName(std::string_view file, LineColumn position);

}  // namespace causalcheck::report
