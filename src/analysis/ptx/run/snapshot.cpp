#include "analysis/ptx/run/snapshot.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

namespace causalcheck::ptx {
namespace {

std::vector<Slot> liveSlots(const Warp& warp, Liveness& liveness) {
  std::vector<Slot> slots;
  for (const Strand& strand : warp.strands) {
    std::vector<Slot> both;
    std::ranges::set_union(slots, liveness.at(strand.pc), std::back_inserter(both));
    slots = std::move(both);
  }
  return slots;
}

/// Visits the live registers, and every other value of the state, always in the same order.
template <class VisitRegister, class VisitValue>
void visitState(Path& path, Liveness& liveness, const VisitRegister& visitRegister,
                const VisitValue& visitValue) {
  for (Warp& warp : path.warps) {
    for (const Slot slot : liveSlots(warp, liveness)) visitRegister(warp.registers[slot]);
    visitValue(warp.reducedCount);
  }
  for (auto& [address, cell] : path.memory.cells()) visitValue(cell.value);
  for (auto& [barrier, count] : path.openReductions) visitValue(count);
}

std::uint64_t shapeOf(Path& path) {
  std::uint64_t shape = path.currentWarp;
  const auto add = [&](auto... numbers) {
    ((shape = mixHash(shape, static_cast<std::uint64_t>(numbers))), ...);
  };
  for (const Warp& warp : path.warps) {
    add(warp.strands.size(), warp.doubtful, warp.unpublished, warp.fenced, warp.justFenced);
    for (const Strand& strand : warp.strands) {
      add(strand.pc, strand.lanes, strand.joins.size(), strand.hasYielded,
          strand.polled.has_value(), strand.polled.value_or(0));
      for (const Join& join : strand.joins) add(join.pc, join.lanes);
    }
    for (const auto& [address, changes] : warp.watchedFlags) add(address, changes);
    for (const auto& [address, lanes] : warp.unacquiredFlags) add(address, lanes);
  }
  for (const auto& [address, cell] : path.memory.cells()) add(address, cell.bytes);
  for (const auto& [address, changes] : path.flagChanges) add(address, changes);
  for (const auto& [barrier, count] : path.openReductions) add(barrier);
  add(path.polledFlags.size(), path.bypass.has_value(), path.dependsOnSize);
  return shape;
}

void forgetDeadFacts(Path& path, const Terms& terms, std::span<const AtomId> live) {
  std::uint64_t now = path.warps[path.currentWarp].progress();
  for (const Warp& warp : path.warps) {
    if (!warp.strands.empty()) now = std::min(now, warp.progress());
  }
  path.facts.forget([&](const Facts::Bound& bound) {
    std::vector<AtomId> leaves;
    terms.collectLeaves({0, bound.term}, leaves);
    // A warp that has not got as far may yet load the same value, and must decide alike.
    const bool isLoaded = std::ranges::any_of(
        leaves, [&](AtomId leaf) { return terms.atom(leaf).kind == Atom::Kind::Load; });
    if (isLoaded && bound.time >= now) return false;
    return !std::ranges::all_of(
        leaves, [&](AtomId leaf) { return std::ranges::binary_search(live, leaf); });
  });
}

}  // namespace

std::vector<AtomId> leavesOf(const Terms& terms, std::span<const Value> values) {
  std::unordered_set<TermId> seen;
  std::vector<AtomId> all;
  for (const Value value : values) {
    if (!value.isSymbolic() || !seen.insert(value.term).second) continue;
    std::vector<AtomId> own;
    terms.collectLeaves(value, own);
    all.insert(all.end(), own.begin(), own.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

Snapshot takeSnapshot(Path& path, Liveness& liveness, const Terms& terms) {
  Snapshot snapshot{.shape = shapeOf(path),
                    .sync = path.machine.syncFingerprint(),
                    .full = path.machine.fullFingerprint(),
                    .accessTrace = path.accessTrace,
                    .syncTrace = path.syncTrace};
  const auto addRegister = [&](const Register& values) {
    const std::uint32_t count = values.isUniform() ? 1 : kLanesPerWarp;
    snapshot.shape = mixHash(snapshot.shape, count);
    for (std::uint32_t lane = 0; lane < count; ++lane) snapshot.values.push_back(values[lane]);
  };
  visitState(path, liveness, addRegister, [&](Value value) { snapshot.values.push_back(value); });
  snapshot.leaves = leavesOf(terms, snapshot.values);
  forgetDeadFacts(path, terms, snapshot.leaves);
  const auto isLive = [&](const auto& variable) {
    return std::ranges::binary_search(snapshot.leaves, variable.first);
  };
  std::erase_if(path.trials, [&](const Trial& trial) {
    return trial.visitsLeft == 0 && std::ranges::none_of(trial.pattern->origin(), isLive);
  });
  snapshot.trialCount = path.trials.size();
  return snapshot;
}

void restoreValues(Path& path, Liveness& liveness, std::span<const Value> values) {
  auto next = values.begin();
  const auto setRegister = [&](Register& target) {
    if (target.isUniform()) return target.set(kAllLanes, *next++);
    LaneValues lanes;
    for (Value& value : lanes) value = *next++;
    target.set(kAllLanes, lanes);
  };
  visitState(path, liveness, setRegister, [&](Value& value) { value = *next++; });
}

}  // namespace causalcheck::ptx
