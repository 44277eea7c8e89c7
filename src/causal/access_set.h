#pragma once

#include <cstdint>
#include <vector>

#include "causalcheck/causal/access.h"

namespace causalcheck::causal {

/// What one call of `AccessHistory::record` works with.
struct Visit {
  const Access& access;
  const Viewpoint& view;
  bool forgetsRaces;
  std::vector<Access>& races;
  /// Scratch, indexed by agent, and all 0 between uses.
  std::vector<std::uint32_t>& newestOfAgent;
};

/// The accesses to one run of bytes that no later access stands in for.
class AccessSet {
 public:
  /// How much of the set's bytes an access touches.
  enum class Overlap : std::uint8_t { Whole, Part };

  /// Reports the races of `visit.access`, and drops the conflicting accesses that it stands in for.
  void check(const Visit& visit, Overlap overlap = Overlap::Whole);
  void add(const Visit& visit);
  bool empty() const { return entries_.empty(); }

 private:
  /// One access by each agent `access.stamp.agent + i` whose bit i is set in `lanes`.
  struct Entry {
    Access access;
    std::uint32_t lanes;
  };
  static constexpr std::uint32_t kFirstCompaction = 8;

  static bool absorbs(Entry& entry, const Visit& visit);
  /// Drops what the new access or a later one by the same agent stands in for.
  void compact(const Visit& visit);
  void dropEmptyEntries();

  /// Writes come first, so that a read need not look at the reads.
  std::vector<Entry> entries_;
  std::uint32_t writeCount_ = 0;
  std::uint32_t compactAt_ = kFirstCompaction;
};

}  // namespace causalcheck::causal
