// The rules are those of TVM's TIRx compiler at commit 5d4dc87.
#include "causalcheck/analysis/gpu/scope/tvm.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "causalcheck/analysis/gpu/scope/active_sets.h"

namespace causalcheck::gpu::scope {
namespace {

struct Reason {
  std::string_view word;
  std::string_view cause;
};
/// Null for an accepted step.
using Refused = const Reason*;

constexpr Reason kInvertedRange{"inverted_range", "its range holds no value"};
constexpr Reason kEmpty{"empty", "no thread of its set would be left"};
constexpr Reason kUnknownAxis{"unknown_axis", "a set with named CTA axes has no `cta_id`"};
constexpr Reason kStrided{"strided", "an earlier modulo left the warps or lanes with a stride"};
constexpr Reason kUnaligned{"unaligned_warpgroups", "the warps are not whole warpgroups"};
constexpr Reason kSpans{"spans_warpgroups", "the warps lie in more than one warpgroup"};
constexpr Reason kNonRectangular{"non_rectangular", "the warps would have different lanes"};
constexpr Reason kMultiWarpgroup{"multi_warpgroup", "it would narrow several warpgroups at once"};
constexpr Reason kUnfactorable{"unfactorable",
                               "the warps are neither whole warpgroups nor a run within one"};
constexpr Reason kSelected{"symbolic_lane", "the lane is already an elected one"};
constexpr Reason kUntracked{"untracked_id", "it does not track this id"};
constexpr Reason kUnderCluster{"under_cluster", "it ignores the grid's CTA id under a cluster"};
constexpr Reason kNoCluster{"no_cluster", "CTA pairs need a cluster of several CTAs"};
constexpr Reason kPairValue{"pair_value", "it only takes a pair id that equals 0 or 1"};
constexpr Reason kPairAxes{"pair_axes", "the parity depends on more than one axis"};
constexpr Reason kThreadModulo{"thread_modulo", "it takes a modulo only on CTA ids"};
constexpr Reason kNotCanonical{"not_canonical",
                               "only a conjunction of comparisons and elections narrows"};

constexpr std::int64_t kLanes = kLanesPerWarp;
constexpr std::int64_t kWarps = kWarpsPerWarpgroup;

Refused narrow(Range& range, const std::optional<Range>& narrower) {
  if (!narrower) return &kEmpty;
  range = *narrower;
  return nullptr;
}

Refused narrow(Range& range, const Condition& by) {
  return narrow(range, by.kind == Condition::Kind::Range ? range.intersect(by.low, by.high)
                                                         : range.modulo(by.modulus, by.residue));
}

/// The warps within their warpgroups, and the warpgroups.
std::optional<std::pair<Range, Range>> factor(const Range& warps) {
  if (warps.stride != 1) return std::nullopt;
  const std::int64_t within = warps.offset % kWarps;
  if (within == 0 && warps.extent % kWarps == 0) {
    return {{{kWarps}, {warps.extent / kWarps, warps.offset / kWarps}}};
  }
  if (warps.extent > kWarps - within) return std::nullopt;
  return {{{warps.extent, within}, {1, warps.offset / kWarps}}};
}

/// Filters on 32 * warp + lane.
Refused narrowThreads(Range& warps, Range& lanes, std::int64_t low, std::int64_t high) {
  low = std::clamp<std::int64_t>(low, 0, kMaxThreadsPerCta);
  high = std::clamp<std::int64_t>(high, 0, kMaxThreadsPerCta);
  const auto holdsAll = [&](const Range& some) {
    return low <= some.offset * kLanes + lanes.offset && some.last() * kLanes + lanes.last() < high;
  };
  if (holdsAll(warps)) return nullptr;
  if (warps.stride != 1 || lanes.stride != 1) return &kStrided;
  const std::optional<Range> touched = warps.intersect(
      floorDiv(low - lanes.last() - 1, kLanes) + 1, floorDiv(high - 1 - lanes.offset, kLanes) + 1);
  if (touched && touched->extent > 1 && !holdsAll(*touched)) return &kNonRectangular;
  if (const Refused refused = narrow(warps, touched)) return refused;
  if (warps.extent > 1) return nullptr;
  return narrow(lanes, lanes.intersect(low - warps.offset * kLanes, high - warps.offset * kLanes));
}

/// TVM's idea of the active threads.
class TvmSet {
 public:
  explicit TvmSet(const Launch& launch)
      : launch_(&launch), warps_{std::max<std::int64_t>(launch.threads / kLanes, 1)} {
    for (const CtaAxis& axis : launch.axes) ctas_.push_back({axis.extent});
    if (isUnderCluster() && isFlat()) ctas_[0] = {launch.cluster};
  }

  /// Leaves the set as it was if it refuses.
  Refused filter(const Condition& condition) {
    TvmSet next = *this;
    Refused refused = next.apply(condition);
    if (refused == nullptr) refused = next.switchTo(scope_);
    if (refused == nullptr) *this = std::move(next);
    return refused;
  }

  Refused switchTo(Group scope) {
    scope_ = scope;
    return scope == Group::Warpgroup && !factor(warps_) ? &kUnfactorable : nullptr;
  }

 private:
  bool isFlat() const { return launch_->axes[0].name == kFlatCtaAxis; }
  bool isUnderCluster() const { return launch_->clusterIsStated && launch_->cluster > 1; }

  Refused apply(const Condition& condition) {
    if (condition.kind == Condition::Kind::Elect) {
      isElected_ = true;
      return nullptr;
    }
    if (!condition.isComparison()) return &kNotCanonical;
    const Variable& variable = condition.variable;
    const bool isRange = condition.kind == Condition::Kind::Range;
    if (isRange && condition.low >= condition.high) return &kInvertedRange;
    if (variable.isAxis) return applyToAxis(variable.name, condition);
    if (!variable.binding) return &kUntracked;
    if (!isRange && variable.base == Variable::Base::Thread) return &kThreadModulo;
    switch (*variable.binding) {
      case Binding::KernelCluster: return &kUntracked;
      case Binding::KernelCta:
        if (isFlat() && isUnderCluster()) return &kUnderCluster;
        return applyToAxis(kFlatCtaAxis, condition);
      case Binding::ClusterCta: return applyToAxis(kFlatCtaAxis, condition);
      case Binding::CtaWarp: return applyToAxis(kWarpAxis, condition);
      case Binding::WarpThread: return applyToAxis(kLaneAxis, condition);
      case Binding::CtaWarpgroup: return narrowWarpgroups(condition);
      case Binding::WarpgroupWarp: return narrowWarpsOfWarpgroup(condition);
      case Binding::CtaThread:
        return isElected_ ? &kSelected
                          : narrowThreads(warps_, lanes_, condition.low, condition.high);
      case Binding::WarpgroupThread: return narrowThreadsOfWarpgroup(condition);
      case Binding::ClusterCtaPair: break;
    }
    return narrowPair(condition);
  }

  Refused applyToAxis(std::string_view name, const Condition& condition) {
    if (name == kLaneAxis) return isElected_ ? &kSelected : narrow(lanes_, condition);
    if (name == kWarpAxis) return narrow(warps_, condition);
    for (std::size_t axis = 0; axis < ctas_.size(); ++axis) {
      if (launch_->axes[axis].name == name) return narrow(ctas_[axis], condition);
    }
    return &kUnknownAxis;
  }

  Refused narrowWarpgroups(const Condition& condition) {
    if (warps_.stride != 1) return &kStrided;
    if (warps_.offset % kWarps != 0 || warps_.extent % kWarps != 0) return &kUnaligned;
    Range groups{warps_.extent / kWarps, warps_.offset / kWarps};
    const Refused refused = narrow(groups, condition);
    warps_ = {groups.extent * kWarps, groups.offset * kWarps};
    return refused;
  }

  Refused narrowWarpsOfWarpgroup(const Condition& condition) {
    if (warps_.stride != 1) return &kStrided;
    Range within{warps_.extent, warps_.offset % kWarps};
    if (within.last() >= kWarps) return &kSpans;
    const Refused refused = narrow(within, condition);
    warps_ = {within.extent, warps_.offset / kWarps * kWarps + within.offset};
    return refused;
  }

  Refused narrowThreadsOfWarpgroup(const Condition& condition) {
    const auto factors = factor(warps_);
    if (!factors) return &kUnfactorable;
    if (isElected_) return &kSelected;
    auto [within, groups] = *factors;
    const Range lanesBefore = lanes_;
    if (const Refused refused = narrowThreads(within, lanes_, condition.low, condition.high)) {
      return refused;
    }
    if (groups.extent > 1) {
      return within == factors->first && lanes_ == lanesBefore ? nullptr : &kMultiWarpgroup;
    }
    warps_ = {within.extent, within.offset + groups.offset * kWarps};
    return nullptr;
  }

  Refused narrowPair(const Condition& condition) {
    if (launch_->cluster < 2) return &kNoCluster;
    if (condition.kind != Condition::Kind::Range || condition.low < 0 || condition.low > 1 ||
        condition.high != condition.low + 1) {
      return &kPairValue;
    }
    if (isFlat()) return narrow(ctas_[0], ctas_[0].modulo(2, condition.low));
    std::int64_t residue = condition.low;
    Range* deciding = nullptr;
    for (std::size_t axis = 0; axis < ctas_.size(); ++axis) {
      const std::int64_t weight = launch_->axes[axis].weight;
      residue -= weight * ctas_[axis].offset;
      if (ctas_[axis].extent == 1 || weight % 2 == 0 || ctas_[axis].stride % 2 == 0) continue;
      if (deciding != nullptr) return &kPairAxes;
      deciding = &ctas_[axis];
    }
    if (deciding == nullptr) return floorMod(residue, 2) == 0 ? nullptr : &kEmpty;
    return narrow(*deciding, deciding->modulo(2, residue));
  }

  const Launch* launch_;
  Range lanes_{kLanes};
  Range warps_;
  Region ctas_;
  bool isElected_ = false;
  Group scope_ = Group::Thread;
};

/// A condition on loop counters alone filters no threads, so TVM loses nothing by ignoring it.
bool isSameForAllThreads(const Condition& condition) {
  std::vector<const Condition*> comparisons;
  condition.collectComparisons(comparisons);
  return !condition.elects && std::ranges::all_of(comparisons, [](const Condition* comparison) {
    return comparison->variable.base == Variable::Base::Counter;
  });
}

/// The members of a conjunction, with the intervals on one id merged.
std::vector<Condition> conjunctsOf(const Condition& whole) {
  std::vector<Condition> conjuncts;
  for (std::vector<const Condition*> pending{&whole}; !pending.empty();) {
    const Condition& next = *pending.back();
    pending.pop_back();
    if (next.kind == Condition::Kind::All) {
      for (const Condition& member : std::views::reverse(next.members)) pending.push_back(&member);
      continue;
    }
    if (isSameForAllThreads(next)) continue;
    const auto same = std::ranges::find_if(conjuncts, [&](const Condition& other) {
      return next.kind == other.kind && next.variable.name == other.variable.name;
    });
    if (same == conjuncts.end() || next.kind == Condition::Kind::Modulo) {
      conjuncts.push_back(
          {next.kind, next.variable, next.low, next.high, next.modulus, next.residue});
    } else {
      same->low = std::max(same->low, next.low);
      same->high = std::min(same->high, next.high);
    }
  }
  return conjuncts;
}

/// Applies the filters, and tries those that are refused again while any other succeeds.
void applyCondition(TvmSet& set, const Condition& whole, std::uint32_t statement,
                    std::vector<TvmRefusal>& refusals) {
  std::vector<Condition> pending = conjunctsOf(whole);
  const bool elects = std::erase_if(pending, [](const Condition& one) {
                        return one.kind == Condition::Kind::Elect;
                      }) != 0;
  while (std::erase_if(pending, [&](const Condition& one) { return set.filter(one) == nullptr; }) !=
         0) {
  }
  if (elects) pending.push_back({.kind = Condition::Kind::Elect});
  for (const Condition& one : pending) {
    const Refused refused = set.filter(one);
    if (refused == nullptr) continue;
    const std::string what = one.isComparison()
                                 ? fmt::format("the filter on `{}`", one.variable.name)
                                 : "this condition";
    refusals.push_back(
        {statement, refused->word,
         fmt::format("TVM refuses {} ({}): {}", what, refused->word, refused->cause)});
  }
}

}  // namespace

std::vector<TvmRefusal> findTvmRefusals(const Design& design) {
  std::vector<TvmRefusal> refusals;
  // Each set holds up to a statement. TVM does not narrow an `else` branch.
  std::vector<std::pair<std::size_t, TvmSet>> open{
      {design.statements.size(), TvmSet(design.launch)}};
  for (std::uint32_t number = 0; number < design.statements.size(); ++number) {
    const Statement& statement = design.statements[number];
    while (open.back().first <= number) open.pop_back();
    if (statement.op != Op::If && statement.op != Op::Scope) continue;
    TvmSet set = open.back().second;
    if (statement.condition) {
      applyCondition(set, *statement.condition, number, refusals);
    } else if (const Refused refused = set.switchTo(statement.group)) {
      refusals.push_back({number, refused->word,
                          fmt::format("TVM refuses the switch to warpgroup scope ({}): {}",
                                      refused->word, refused->cause)});
    }
    open.emplace_back(statement.elseBegin, std::move(set));
  }
  return refusals;
}

}  // namespace causalcheck::gpu::scope
