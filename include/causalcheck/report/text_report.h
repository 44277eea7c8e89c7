#pragma once

#include <span>
#include <string>

#include "causalcheck/diag/design_report.h"

namespace causalcheck::report {

struct TextStyle {
  bool colour = false;
  /// Leave out the designs that have nothing to report, and the closing count.
  bool quiet = false;
};

/// Each design's findings, undecided properties and verdict, then a count if there are several.
std::string renderText(std::span<const FileReport> files, TextStyle style, std::size_t jobs = 1);

/// Findings alone, with their spans in `file`.
std::string renderFindings(const FileReport& file, std::span<const Finding> findings,
                           TextStyle style);

}  // namespace causalcheck::report
