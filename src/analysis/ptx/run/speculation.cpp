#include <utility>

#include "analysis/ptx/run/executor.h"

// Lanes whose way through a branch is not known go both ways, as far as its join. Their accesses
// count as guesses, and a register keeps its value only where all ways agree on it.
namespace causalcheck::ptx {
namespace {

/// The trips of a loop that are run with exact values, in case a known bound ends it.
constexpr std::uint32_t kExactTripsWithAccesses = 33;
constexpr std::uint64_t kWorkPerGuessedStep = 10;

}  // namespace

struct Executor::Speculation {
  struct Round {
    std::uint32_t count = 0;
    Guess seen;
  };
  Pc join = 0;
  /// By rank, so that ways meet before they go on.
  std::map<std::pair<std::uint32_t, Pc>, Guess> pending;
  std::map<Pc, Round> rounds;
  /// Stands for a register on which the ways to a step differ, but the lanes agree.
  std::map<std::pair<Pc, Slot>, Value> symbols;
};

void Executor::speculate(Pc from, LaneMask lanes) {
  Speculation speculation{.join = session_.flow.at(from).join};
  Guess result;
  advance(speculation, from, {.lanes = lanes});
  while (!speculation.pending.empty() && !pause_) {
    auto next = speculation.pending.extract(speculation.pending.begin());
    if (next.key().second == speculation.join) {
      merge(speculation, speculation.join, result, next.mapped());
    } else {
      advance(speculation, next.key().second, std::move(next.mapped()));
    }
  }
  guess_ = &result;
  std::vector<std::pair<Slot, LaneValues>> changes;
  for (const auto& [slot, values] : result.registers) changes.emplace_back(slot, read({slot}));
  guess_ = nullptr;
  for (const auto& [slot, values] : changes) write(slot, result.lanes, values);
}

/// Runs to the end of a block.
void Executor::advance(Speculation& speculation, Pc pc, Guess guess) {
  const auto send = [&](Pc to, LaneMask lanes) {
    Guess moved = guess;
    moved.lanes = lanes;
    session_.work += guess.registers.size() * kWorkPerGuessedStep;
    if (lanes != 0)
      merge(speculation, to, speculation.pending[{session_.flow.at(to).rank, to}], moved);
  };
  guess_ = &guess;
  const Pc last = session_.flow.lastOf(session_.flow.blocks().blockOf[pc]);
  for (; pc <= last && !pause_; ++pc) {
    session_.work += kWorkPerGuessedStep;
    const Step& step = session_.program.steps[pc];
    if (step.action == Action::Trap || step.action == Action::Exit) break;
    if (step.action == Action::Require || (step.action == Action::Branch && !step.guard)) {
      send(step.target, guess.lanes);
    } else if (step.action == Action::Branch) {
      if (repeatsItself(speculation, pc, guess)) break;
      const Verdict verdict = judge(step, guess.lanes);
      guess.isConverged &= verdict.open == 0 || verdict.isUniform;
      send(step.target, verdict.yes | verdict.open);
      send(pc + 1, verdict.no | verdict.open);
    } else {
      execute(step, guess.lanes);
      if (pc == last) send(pc + 1, guess.lanes);
    }
  }
  guess_ = nullptr;
  if (session_.work > session_.budget) pause_ = {Pause::Reason::OutOfBudget};
}

/// At the unknown end of a loop: widens the guess, and says whether it brings nothing new.
bool Executor::repeatsItself(Speculation& speculation, Pc pc, Guess& guess) {
  const Flow::Block& block = session_.flow.at(pc);
  if (!block.leavesByJump || judge(session_.program.steps[pc], guess.lanes).open == 0) return false;
  auto& [count, seen] = speculation.rounds[pc];
  guess.isLate |= count > 0;
  if (count++ > (block.region.has(Effects::kAccesses) ? kExactTripsWithAccesses : 0)) {
    Guess widened = seen;
    merge(speculation, pc, widened, guess);
    guess = std::move(widened);
  }
  return std::exchange(seen, guess) == guess;
}

void Executor::merge(Speculation& speculation, Pc pc, Guess& into, const Guess& from) {
  if (into.lanes == 0) {
    into = from;
    return;
  }
  const bool isSameLanes = into.lanes == from.lanes;
  into.isConverged &= from.isConverged && (isSameLanes || (into.lanes & from.lanes) == 0);
  into.isLate |= from.isLate;
  for (const auto& [slot, values] : from.registers)
    into.registers.try_emplace(slot, warp().registers[slot]);
  for (auto& [slot, ours] : into.registers) {
    const auto changed = from.registers.find(slot);
    const Register& theirs =
        changed != from.registers.end() ? changed->second : warp().registers[slot];
    if (ours == theirs) continue;
    const auto isShared = [&](const Register& values) {
      return values.isUniformOn(into.lanes) && !values[lowestLane(into.lanes)].isUnknown();
    };
    Value either = kUnknown;
    if (into.isConverged && isSameLanes && isShared(ours) && isShared(theirs)) {
      const auto [symbol, isNew] = speculation.symbols.try_emplace({pc, slot});
      if (isNew) symbol->second = terms_.fresh();
      either = symbol->second;
    }
    LaneValues merged;
    for (const std::uint32_t lane : EachLane{from.lanes}) {
      const bool differs = (into.lanes & laneBit(lane)) != 0 && ours[lane] != theirs[lane];
      merged[lane] = differs ? either : theirs[lane];
    }
    ours.set(from.lanes, merged);
  }
  into.lanes |= from.lanes;
}

}  // namespace causalcheck::ptx
