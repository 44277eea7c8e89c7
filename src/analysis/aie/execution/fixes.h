#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analysis/aie/witness/diagnosis.h"

namespace causalcheck::aie::engine {

struct Fix {
  /// In the imperative, without a capital or a full stop.
  std::string change;
  Span span;
};

/// Whether a changed design, as it would be read, is well-formed and proved free of deadlock. With
/// the flag it must not misuse a task either.
using CureTest = std::function<bool(const Design& changed, bool movesHostOps)>;

/// Tries single changes at the suspects, the smallest first, and gives the first that cures.
std::optional<Fix> findFix(const Design& design, const Design& lowered, const Suspects& suspects,
                           const CureTest& cures);

}  // namespace causalcheck::aie::engine
