#pragma once

#include <cstdint>
#include <memory>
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
  AccessSet();
  AccessSet(const AccessSet& other);
  AccessSet(AccessSet&& other) noexcept;
  AccessSet& operator=(const AccessSet&) = delete;
  AccessSet& operator=(AccessSet&&) = delete;
  ~AccessSet();

  /// How much of the set's bytes an access touches.
  enum class Overlap : std::uint8_t { Whole, Part };

  /// Reports the races of `visit.access`, and drops the conflicting accesses that it stands in for.
  void check(const Visit& visit, Overlap overlap = Overlap::Whole);
  void add(const Visit& visit);
  bool empty() const { return entries_.empty() && !settled_; }

 private:
  /// One access by each agent `access.stamp.agent + i` whose bit i is set in `lanes`.
  struct Entry {
    Access access;
    std::uint32_t lanes;
  };
  static constexpr std::uint32_t kFirstCompaction = 8;

  /// Accesses that one step is known to follow, so that one question answers for them all. That
  /// keeps N readers of what N others wrote from costing N x N.
  struct Settled;

  std::span<Entry> conflicting(const Access& access);
  void checkEach(const Visit& visit, Overlap overlap);
  void checkSettled(const Visit& visit, Overlap overlap);
  /// Moves the accesses that conflict with `visit.access`, which its source knows, to `settled_`.
  void settle(const Visit& visit, Stamp source);
  static bool absorbs(Entry& entry, const Visit& visit);
  /// Drops what the new access or a later one by the same agent stands in for.
  void compact(const Visit& visit);
  void dropEmptyEntries();

  /// Writes come first, so that a read need not look at the reads.
  std::vector<Entry> entries_;
  std::uint32_t writeCount_ = 0;
  std::uint32_t compactAt_ = kFirstCompaction;
  std::unique_ptr<Settled> settled_;
};

}  // namespace causalcheck::causal
