#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "causalcheck/causal/axis.h"
#include "causalcheck/causal/clock.h"

namespace causalcheck::causal {

/// The first `epoch` pieces of work on `axis` have all finished.
struct FrontierEntry {
  Axis axis;
  std::uint64_t epoch = 0;
  bool operator==(const FrontierEntry&) const = default;
};

/// A sparse vector clock, as runtimes store it.
///
/// Invariant, which `validate` tests and the other functions assume: axes ascend strictly and no
/// epoch is 0; a missing axis counts as 0. Equal knowledge therefore has one representation, and
/// every operation is linear. X *dominates* Y if no axis of X is behind Y's.
using Frontier = std::vector<FrontierEntry>;
using FrontierView = std::span<const FrontierEntry>;

/// What a runtime's frontier can hold. The functions here have no such bound.
inline constexpr std::size_t kMaxFrontierEntries = 255;
inline constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

enum class Validity : std::uint8_t { Valid, Unsorted, ZeroEpoch };
/// A repeated axis counts as `Unsorted`, which is reported ahead of any zero epoch.
Validity validate(FrontierView frontier);

std::uint64_t epochOn(FrontierView frontier, Axis axis);

/// `Before` if only `b` dominates, `After` if only `a` does.
Order compare(FrontierView a, FrontierView b);

struct MergeResult {
  /// False if the union has more axes than the capacity. The target is then untouched.
  bool merged = false;
  /// The result equals the source.
  bool sourceDominates = false;
};
/// Keeps the larger epoch per axis. Associative, commutative and idempotent.
MergeResult merge(Frontier& target, FrontierView source, std::size_t capacity = kUnbounded);

/// True if `current` dominates `frontier`. `current` may hold zeros.
bool isSatisfied(FrontierView frontier, FrontierView current);

struct Undominated {
  /// Counts those beyond the capacity too. 0 means that the reference dominates the target.
  std::size_t count = 0;
  Frontier entries;
};
/// The entries of `target` that exceed `reference`: what its owner would still have to wait for.
Undominated findUndominated(FrontierView reference, FrontierView target,
                            std::size_t capacity = kUnbounded);

}  // namespace causalcheck::causal
