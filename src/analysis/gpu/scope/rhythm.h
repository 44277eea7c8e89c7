#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// How a design depends on the CTA's number, or on one loop's counter: between two breaks, values
/// that are a period apart behave alike.
struct Rhythm {
  static constexpr std::int64_t kNeverRepeats = std::numeric_limits<std::int64_t>::max();

  std::int64_t period = 1;
  /// Ascending. Each is the first value of a stretch.
  std::vector<std::int64_t> breaks;
  std::vector<const Condition*> comparisons;
  std::vector<const Term*> terms;

  void add(const Condition& comparison);
  /// `outerModulus` is applied to the whole expression, if it is not 0.
  void add(const Term& term, std::int64_t outerModulus);
};

struct Rhythms {
  Rhythm ctas;
  /// By the loop's statement. Its number of trips is among its breaks.
  std::map<std::uint32_t, Rhythm> loops;
};

Rhythms findRhythms(const Design& design);

/// The first CTAs of groups of `size`, one for each way in which such a group can behave.
struct Representatives {
  std::vector<std::int64_t> firstCtas;
  bool areComplete = true;
};
Representatives findRepresentatives(const Launch& launch, const Rhythm& ctas, std::int64_t size);

}  // namespace causalcheck::gpu::scope
