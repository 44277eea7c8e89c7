#pragma once

#include <string>

#include "causalcheck/support/source.h"

namespace causalcheck::report {

/// The line on which a span begins, as printable text in three parts. A long line is cut with
/// "...", and costs no more than a short one.
struct Excerpt {
  std::string before;
  std::string marked;
  std::string after;
};

Excerpt excerptOf(const SourceFile& source, Span span);

}  // namespace causalcheck::report
