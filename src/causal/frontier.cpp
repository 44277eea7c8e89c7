#include "causalcheck/causal/frontier.h"

#include <algorithm>
#include <functional>

namespace causalcheck::causal {
namespace {

/// Calls `visit(axis, epochInA, epochInB)` for each axis of either frontier, in order.
template <class Visitor>
void forEachAxis(FrontierView a, FrontierView b, Visitor visit) {
  auto left = a.begin();
  auto right = b.begin();
  while (left != a.end() && right != b.end()) {
    if (left->axis == right->axis) {
      visit(left->axis, left->epoch, right->epoch);
      ++left;
      ++right;
    } else if (left->axis < right->axis) {
      visit(left->axis, left->epoch, 0);
      ++left;
    } else {
      visit(right->axis, 0, right->epoch);
      ++right;
    }
  }
  for (; left != a.end(); ++left) visit(left->axis, left->epoch, 0);
  for (; right != b.end(); ++right) visit(right->axis, 0, right->epoch);
}

}  // namespace

Validity validate(FrontierView frontier) {
  if (std::ranges::adjacent_find(frontier, std::greater_equal{}, &FrontierEntry::axis) !=
      frontier.end()) {
    return Validity::Unsorted;
  }
  const bool hasZero =
      std::ranges::any_of(frontier, [](const FrontierEntry& entry) { return entry.epoch == 0; });
  return hasZero ? Validity::ZeroEpoch : Validity::Valid;
}

std::uint64_t epochOn(FrontierView frontier, Axis axis) {
  const auto entry = std::ranges::lower_bound(frontier, axis, {}, &FrontierEntry::axis);
  return entry != frontier.end() && entry->axis == axis ? entry->epoch : 0;
}

Order compare(FrontierView a, FrontierView b) {
  bool ahead = false;
  bool behind = false;
  forEachAxis(a, b, [&](Axis, std::uint64_t inA, std::uint64_t inB) {
    ahead |= inA > inB;
    behind |= inA < inB;
  });
  return orderOf(ahead, behind);
}

MergeResult merge(Frontier& target, FrontierView source, std::size_t capacity) {
  Frontier merged(target.size() + source.size());
  std::size_t size = 0;
  bool targetAhead = false;
  forEachAxis(target, source, [&](Axis axis, std::uint64_t ours, std::uint64_t theirs) {
    targetAhead |= ours > theirs;
    merged[size++] = {axis, std::max(ours, theirs)};
  });
  if (size > capacity) return {};
  target.assign(merged.begin(), merged.begin() + static_cast<std::ptrdiff_t>(size));
  return {.merged = true, .sourceDominates = !targetAhead};
}

bool isSatisfied(FrontierView frontier, FrontierView current) {
  return findUndominated(current, frontier, 0).count == 0;
}

Undominated findUndominated(FrontierView reference, FrontierView target, std::size_t capacity) {
  Undominated result;
  forEachAxis(reference, target, [&](Axis axis, std::uint64_t known, std::uint64_t needed) {
    if (needed > known && result.count++ < capacity) result.entries.push_back({axis, needed});
  });
  return result;
}

}  // namespace causalcheck::causal
