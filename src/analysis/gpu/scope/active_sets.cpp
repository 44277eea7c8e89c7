#include "causalcheck/analysis/gpu/scope/active_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/gpu/scope/elections.h"
#include "analysis/gpu/scope/rhythm.h"
#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"

namespace causalcheck::gpu::scope {
namespace {

using Part = ActiveSet::Part;
constexpr std::size_t kMaxPieces = 1U << 14U;
constexpr std::size_t kMaxExtraPieces = 1U << 20U;

/// Cuts regions, whose CTA axes are followed by loop counters, until one comparison has the same
/// value all over each piece. How the CTA axes are cut depends on them alone, so the pieces' CTAs
/// are either equal or disjoint.
class Cutter {
 public:
  Cutter(const Launch& launch, Span span) : axes_(launch.axes), span_(span) {}

  void cut(std::vector<Part>& parts, const Condition& comparison) const {
    const Variable& variable = comparison.variable;
    if (variable.base == Variable::Base::Thread) return;
    if (const std::optional<std::size_t> dimension = dimensionOf(variable)) {
      cutEach(parts, *dimension, [&](const Range& range) { return piecesOf(range, comparison); });
      return;
    }
    Rhythm rhythm;
    rhythm.add(comparison);
    for (const std::int64_t cta : rhythm.breaks) cutAtCta(parts, cta);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const std::int64_t period = rhythm.period / std::gcd(rhythm.period, axes_[axis].weight);
      cutEach(parts, axis, [&](const Range& range) { return residueClasses(range, period); });
    }
  }

  void checkCount(std::size_t pieces, std::size_t limit) const {
    if (pieces <= limit) return;
    throw InputError(
        kInputLimit, span_,
        fmt::format("the conditions on CTAs and counters make more than {} cases", limit),
        "Use smaller moduli, or fewer conditions on CTA ids and loop counters.");
  }

 private:
  /// The dimension whose value the variable is, if there is one.
  std::optional<std::size_t> dimensionOf(const Variable& variable) const {
    if (variable.base == Variable::Base::Counter) return axes_.size() + variable.depth;
    if (variable.isAxis) {
      return std::ranges::find(axes_, variable.name, &CtaAxis::name) - axes_.begin();
    }
    const bool isPlain = variable.wrap == 0 && variable.divisor == 1 && variable.modulus == 0;
    return isPlain && axes_.size() == 1 ? std::optional<std::size_t>(0) : std::nullopt;
  }

  template <class Pieces>
  void cutEach(std::vector<Part>& parts, std::size_t dimension, const Pieces& pieces) const {
    std::vector<Part> result;
    for (const Part& part : parts) {
      for (const Range& range : pieces(part.ctas[dimension])) {
        result.emplace_back(part).ctas[dimension] = range;
      }
      checkCount(result.size(), kMaxPieces);
    }
    parts = std::move(result);
  }

  std::vector<Range> residueClasses(const Range& range, std::int64_t modulus) const {
    const std::int64_t period = modulus / std::gcd(range.stride, modulus);
    const std::int64_t count = std::min(period, range.extent);
    checkCount(static_cast<std::size_t>(count), kMaxPieces);
    std::vector<Range> classes;
    for (std::int64_t first = 0; first < count; ++first)
      classes.push_back(range.every(period, first));
    return classes;
  }

  std::vector<Range> piecesOf(const Range& range, const Condition& comparison) const {
    const bool isRange = comparison.kind == Condition::Kind::Range;
    const std::optional<Range> inside = isRange
                                            ? range.intersect(comparison.low, comparison.high)
                                            : range.modulo(comparison.modulus, comparison.residue);
    if (!inside || inside->extent == range.extent) return {range};
    if (!isRange && inside->stride / range.stride <= inside->extent) {
      return residueClasses(range, comparison.modulus);
    }
    std::vector<Range> pieces{*inside};
    const auto addGap = [&](std::int64_t after, std::int64_t before) {
      if (const auto gap = range.intersect(after + 1, before)) pieces.push_back(*gap);
      checkCount(pieces.size(), kMaxPieces);
    };
    addGap(-1, inside->offset);
    for (std::int64_t at = inside->offset; !isRange && at < inside->last(); at += inside->stride) {
      addGap(at, at + inside->stride);
    }
    addGap(inside->last(), range.last() + 1);
    return pieces;
  }

  /// Separates the CTAs whose number is below `cta`, by halving the slowest axis that still varies.
  void cutAtCta(std::vector<Part>& parts, std::int64_t cta) const {
    for (std::size_t at = 0; at < parts.size();) {
      const Region& region = parts[at].ctas;
      std::int64_t lowest = 0;
      std::int64_t highest = 0;
      std::optional<std::size_t> slowest;
      for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        lowest += region[axis].offset * axes_[axis].weight;
        highest += region[axis].last() * axes_[axis].weight;
        if (region[axis].extent > 1 && (!slowest || axes_[axis].weight > axes_[*slowest].weight)) {
          slowest = axis;
        }
      }
      if (cta <= lowest || cta > highest) {
        ++at;
        continue;
      }
      Part upper = parts[at];
      Range& lower = parts[at].ctas[*slowest];
      lower.extent /= 2;
      upper.ctas[*slowest].extent -= lower.extent;
      upper.ctas[*slowest].offset += lower.extent * lower.stride;
      parts.push_back(std::move(upper));
      checkCount(parts.size(), kMaxPieces);
    }
  }

  const std::vector<CtaAxis>& axes_;
  Span span_;
};

/// Finds the sets if each election goes to its first lane from `firstCandidate` on, wrapping round.
class SetWalk {
 public:
  SetWalk(const Design& design, std::uint32_t firstCandidate)
      : design_(design), elect_([firstCandidate](LaneMask lanes) {
          const LaneMask later = lanes & ~firstLanes(firstCandidate);
          return lowestLane(later != 0 ? later : lanes);
        }) {}

  ActiveSets run() {
    Part everyone{.threads =
                      ThreadSet::firstThreads(static_cast<std::uint32_t>(design_.launch.threads))};
    for (const CtaAxis& axis : design_.launch.axes) everyone.ctas.push_back({axis.extent});
    const auto count = static_cast<std::uint32_t>(design_.statements.size());
    open(0, count, {everyone});
    for (std::uint32_t number = 0; number < count; ++number) {
      while (open_.back().end <= number) open_.pop_back();
      sets_.blockOf.push_back(open_.back().block);
      const Statement& statement = design_.statements[number];
      if (statement.end > number + 1) enter(statement, number, open_.back().parts);
    }
    return std::move(sets_);
  }

 private:
  struct OpenBlock {
    std::uint32_t end;
    std::uint32_t block;
    std::vector<Part> parts;
  };

  void open(std::uint32_t begin, std::uint32_t end, std::vector<Part> parts) {
    if (begin == end) return;
    const auto ctaAxes = static_cast<std::ptrdiff_t>(design_.launch.axes.size());
    std::map<Region, ThreadSet> inSomeTrip;
    for (const Part& part : parts) {
      inSomeTrip[Region(part.ctas.begin(), part.ctas.begin() + ctaAxes)].add(part.threads);
    }
    open_.push_back({end, static_cast<std::uint32_t>(sets_.blocks.size()), std::move(parts)});
    ActiveSet& set = sets_.blocks.emplace_back();
    for (auto& [ctas, threads] : inSomeTrip) set.parts.push_back({ctas, std::move(threads)});
  }

  void enter(const Statement& statement, std::uint32_t number, std::vector<Part> parts) {
    const Cutter cutter(design_.launch, statement.span);
    if (statement.op == Op::Loop) {
      if (statement.trips == 0) parts.clear();
      for (Part& part : parts) part.ctas.push_back({statement.trips});
    }
    std::vector<const Condition*> comparisons;
    if (statement.condition) statement.condition->collectComparisons(comparisons);
    for (const Condition* comparison : comparisons) cutter.cut(parts, *comparison);
    extraPieces_ += parts.size() - std::min<std::size_t>(parts.size(), 8);
    cutter.checkCount(extraPieces_, kMaxExtraPieces);
    if (statement.condition) {
      std::vector<Part> others;
      for (Part& part : parts) {
        ThreadSet taken = satisfying(*statement.condition, part);
        if (taken != part.threads) others.push_back({part.ctas, part.threads.without(taken)});
        part.threads = std::move(taken);
      }
      std::erase_if(parts, [](const Part& part) { return part.threads.empty(); });
      open(statement.elseBegin, statement.end, std::move(others));
    }
    open(number + 1, statement.elseBegin, std::move(parts));
  }

  ThreadSet satisfying(const Condition& condition, const Part& part) const {
    const std::vector<CtaAxis>& axes = design_.launch.axes;
    std::int64_t cta = 0;
    std::vector<std::int64_t> counters;
    for (std::size_t dimension = 0; dimension < part.ctas.size(); ++dimension) {
      if (dimension < axes.size()) {
        cta += part.ctas[dimension].offset * axes[dimension].weight;
      } else {
        counters.push_back(part.ctas[dimension].offset);
      }
    }
    ThreadSet taken;
    for (auto warp = static_cast<std::uint32_t>(part.threads.warps().size()); warp-- > 0;) {
      const Lanes lanes{warp, part.threads.lanesOf(warp)};
      taken.add({warp, condition.filter(lanes, {cta, counters}, elect_)});
    }
    return taken;
  }

  const Design& design_;
  Elector elect_;
  std::vector<OpenBlock> open_;
  ActiveSets sets_;
  std::size_t extraPieces_ = 0;
};

}  // namespace

std::uint64_t ActiveSet::size() const {
  std::uint64_t total = 0;
  for (const Part& part : parts) {
    std::uint64_t count = part.threads.size();
    for (const Range& range : part.ctas) count *= static_cast<std::uint64_t>(range.extent);
    total += count;
  }
  return total;
}

ThreadSet ActiveSet::threads() const {
  ThreadSet all;
  for (const Part& part : parts) all.add(part.threads);
  return all;
}

ActiveSets findActiveSets(const Design& design) {
  ActiveSets sets = SetWalk(design, 0).run();
  for (const std::uint32_t candidate : EachLane{candidatesForSets(design) & ~laneBit(0)}) {
    ActiveSets other = SetWalk(design, candidate).run();
    for (std::size_t block = 0; block < sets.blocks.size(); ++block) {
      ActiveSet& set = sets.blocks[block];
      if (other.blocks[block].parts == set.parts) continue;
      if (other.blocks[block].size() > set.size()) set = std::move(other.blocks[block]);
      set.dependsOnElection = true;
    }
  }
  return sets;
}

}  // namespace causalcheck::gpu::scope
