#include <algorithm>
#include <map>
#include <set>

#include "analysis/ptx/program/traits.h"

namespace causalcheck::ptx {
namespace {

/// Far more than the longest back-off loop in libcu++.
constexpr int kMaxProbeSteps = 4000;

/// A way through the code after a failed wait.
struct Probe {
  Pc pc = 0;
  std::map<Slot, std::int64_t> known;
  /// For each register that has been set: the registers at the wait that it is computed from.
  std::map<Slot, std::set<Slot>> origins;

  std::optional<std::int64_t> valueOf(Source source) const {
    if (source.slot == kZeroSlot) return source.number;
    const auto found = known.find(source.slot);
    if (found == known.end()) return std::nullopt;
    return wrappingAdd(found->second, source.number);
  }

  std::set<Slot> originsOf(Slot slot) const {
    const auto found = origins.find(slot);
    return found == origins.end() ? std::set{slot} : found->second;
  }

  /// Whether the register is computed only from what the way has left alone.
  bool isSteady(Slot slot) const {
    return std::ranges::all_of(originsOf(slot), [&](Slot origin) {
      return origin != kVoidSlot && !origins.contains(origin);
    });
  }

  void run(const Step& step) {
    std::array<std::int64_t, 3> operands{};
    bool isKnown = step.action == Action::Compute && !step.guard;
    for (std::size_t at = 0; isKnown && at < step.sources.size(); ++at) {
      const std::optional<std::int64_t> operand = valueOf(step.sources[at]);
      isKnown = operand.has_value();
      operands[at] = operand.value_or(0);
    }
    const auto value =
        isKnown ? compute(step.operation, operands[0], operands[1], operands[2]) : std::nullopt;
    std::set<Slot> from;
    if (step.action != Action::Compute) from.insert(kVoidSlot);
    forEachRead(step, [&](Slot slot) { from.merge(originsOf(slot)); });
    for (const Slot slot : step.results) {
      origins[slot] = from;
      known.erase(slot);
      if (value) known[slot] = *value;
    }
  }
};

/// Compilers peel the first try off the loop, and may compute its operands anew.
bool isSameWait(const Step& first, const Step& again, const Probe& probe) {
  if (again.action != Action::Wait || again.guard != first.guard) return false;
  return std::ranges::equal(first.sources, again.sources,
                            [&](Source a, Source b) { return a == b && probe.isSteady(b.slot); });
}

}  // namespace

bool isRetried(const Program& program, Pc pc) {
  const Step& wait = program.steps[pc];
  std::vector<Probe> probes{{pc + 1, {{wait.results[0], 0}}}};
  std::set<std::tuple<Pc, std::map<Slot, std::int64_t>, std::size_t>> seen;
  for (int count = 0; count < kMaxProbeSteps; ++count) {
    if (probes.empty()) return true;
    Probe& probe = probes.back();
    const Step& step = program.steps[probe.pc];
    if (step.action >= Action::Exit) {
      if (step.action != Action::Trap && !isSameWait(wait, step, probe)) return false;
      probes.pop_back();
    } else if (step.action == Action::Require || (step.action == Action::Branch && !step.guard)) {
      probe.pc = step.target;
    } else if (step.action != Action::Branch) {
      probe.run(step);
      ++probe.pc;
    } else if (const std::optional<std::int64_t> guard = probe.valueOf({step.guard.value_or(0)})) {
      probe.pc = (*guard != 0) != step.guardIsNegated ? step.target : probe.pc + 1;
    } else if (seen.emplace(probe.pc, probe.known, probe.origins.size()).second) {
      Probe jumping = probe;
      jumping.pc = step.target;
      ++probe.pc;
      probes.push_back(std::move(jumping));
    } else {
      probes.pop_back();
    }
  }
  return false;
}

}  // namespace causalcheck::ptx
