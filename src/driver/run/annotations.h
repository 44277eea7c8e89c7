#pragma once

#include <string>
#include <vector>

#include "causalcheck/support/source.h"

namespace causalcheck::driver {

/// A suppression that is written in a design: the key `x-causalcheck-ignore` on a JSON object, or
/// the comment `// causalcheck-ignore: RULE -- REASON` on a line or on the line before it.
struct Annotation {
  /// It applies to the findings that begin here.
  Span element;
  Span span;
  std::string rule;
  std::string reason;
};

/// Throws `InputError` for one without a reason or with an unknown rule.
std::vector<Annotation> readAnnotations(const SourceFile& file);

}  // namespace causalcheck::driver
