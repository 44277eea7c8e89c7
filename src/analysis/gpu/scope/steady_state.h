#pragma once

#include <map>
#include <vector>

#include "analysis/gpu/scope/rhythm.h"
#include "analysis/gpu/scope/strand.h"
#include "causalcheck/analysis/gpu/machine.h"

namespace causalcheck::gpu::scope {

/// Skips the trips of long loops that would only repeat earlier ones.
///
/// If the machine and the strands are as they were, but for counters that have grown by whole
/// periods, the same steps follow again until a counter meets a break. To skip trips of an outer
/// loop, the counters inside it must be exactly as they were.
class TripSkipper {
 public:
  TripSkipper(const Rhythms& rhythms, const Design& design);

  /// Call between rounds. True if it has moved the strands on.
  bool trySkip(Machine& machine, Strands& strands, std::uint64_t work);

 private:
  struct Counter {
    std::int64_t* value;
    const Rhythm* rhythm;
    const Strand* strand;
    /// How many of the strand's long loops lie around it.
    std::uint32_t depth;
  };
  /// Describes the strands, and returns the counters of the loops that may be skipped.
  std::vector<Counter> describe(Strands& strands, causal::StateDigest& digest) const;
  static bool skip(const std::vector<Counter>& counters, const std::vector<std::int64_t>& before);
  bool skipAtDepth(const std::vector<Counter>& counters, causal::Fingerprint state,
                   std::uint32_t depth);

  const Design* design_;
  std::map<std::uint32_t, const Rhythm*> longLoops_;
  std::map<causal::Fingerprint, std::vector<std::int64_t>> seen_;
  std::uint64_t nextLook_ = 0;
};

}  // namespace causalcheck::gpu::scope
