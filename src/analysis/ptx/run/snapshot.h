#pragma once

#include <vector>

#include "analysis/ptx/program/flow.h"
#include "analysis/ptx/run/path.h"

namespace causalcheck::ptx {

/// All of a path's state that can affect what it does next, apart from its facts.
struct Snapshot {
  /// A hash of where the threads are, and of what each of `values` stands for.
  std::uint64_t shape = 0;
  causal::Fingerprint sync;
  /// Covers the remembered accesses too.
  causal::Fingerprint full;
  /// Of the live registers and of shared memory.
  std::vector<Value> values;
  /// The unknowns in them, ascending.
  std::vector<AtomId> leaves;

  /// A path on trial follows only some of its launches, so it stands in for no path that is not.
  std::size_t trialCount = 0;

  /// How far the path had come.
  std::uint64_t accessTrace = 0;
  std::uint64_t syncTrace = 0;
};

/// Also makes the path forget the facts that nothing live depends on, so that paths which differ
/// only in their past look alike.
Snapshot takeSnapshot(Path& path, Liveness& liveness, const Terms& terms);
/// Puts `values` in the place of those of the path's snapshot.
void restoreValues(Path& path, Liveness& liveness, std::span<const Value> values);

/// The unknowns that occur in `values`, ascending.
std::vector<AtomId> leavesOf(const Terms& terms, std::span<const Value> values);

}  // namespace causalcheck::ptx
