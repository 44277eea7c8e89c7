#include "analysis/aie/engine/counters.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "analysis/aie/engine/builder.h"

namespace causalcheck::aie::engine {
namespace {

/// These keep all sums below from wrapping, at any width that is followed.
constexpr std::int64_t kLongestPeriod = 1 << 20;
constexpr std::int64_t kLargestOffset = 1 << 20;
constexpr std::int64_t kLargestBound = std::int64_t{1} << 62;
constexpr int kNarrowestBits = 32;

using Readers = std::multimap<Slot, const Instruction*>;

void addOperandsOf(const Pattern& pattern, std::vector<Operand>& operands) {
  operands.insert(operands.end(), {pattern.buffer, pattern.offset, pattern.bytes});
  for (const Dimension& dimension : pattern.dimensions) {
    operands.insert(operands.end(), {dimension.size, dimension.stride});
  }
}

std::vector<Operand> operandsOf(const Network& network, const Instruction& instruction) {
  using Kind = Instruction::Kind;
  std::vector<Operand> operands{instruction.a, instruction.b, instruction.c};
  if (instruction.kind == Kind::Access)
    addOperandsOf(network.patterns[instruction.index], operands);
  if (instruction.kind == Kind::Configure ||
      (instruction.kind == Kind::Start && instruction.a.constant())) {
    const TaskTemplate& task = network.templates[instruction.index];
    operands.push_back(task.runs);
    for (const TaskTemplate::Step& step : task.steps) {
      operands.insert(operands.end(), {step.acquire, step.acquireAmount, step.release,
                                       step.releaseAmount, step.bytes});
      if (step.pattern) addOperandsOf(*step.pattern, operands);
      if (step.iteration) {
        operands.insert(operands.end(), {step.iteration->size, step.iteration->stride});
      }
    }
  }
  return operands;
}

/// What the uses of one counter can tell about it.
class CounterUses {
 public:
  /// False if some use may tell every value from every other.
  bool follow(Slot counter, const Readers& readers) {
    for (reach(counter, 0); !pending_.empty();) {
      const Slot slot = pending_.back();
      pending_.pop_back();
      const std::int64_t offset = offsets_[slot];
      // Remainders and unsigned comparisons change their ways with the sign.
      cuts.insert(-offset);
      for (auto [reader, end] = readers.equal_range(slot); reader != end; ++reader) {
        if (!note(*reader->second, offset)) return false;
      }
    }
    return true;
  }

  std::set<std::int64_t> cuts;
  std::int64_t modulus = 1;
  /// From this value on, something that is computed from the counter may wrap.
  std::int64_t wrapsFrom = kEndless;

 private:
  /// Notes that `slot` may hold the counter plus `offset`.
  bool reach(Slot slot, std::int64_t offset) {
    const auto [entry, isNew] = offsets_.try_emplace(slot, offset);
    if (isNew) pending_.push_back(slot);
    return entry->second == offset && std::abs(offset) <= kLargestOffset;
  }

  void narrow(int bits, std::int64_t offset) {
    const std::int64_t limit = bits < 64 ? std::int64_t{1} << (bits - 1) : kEndless;
    wrapsFrom = std::min(wrapsFrom, limit - std::max<std::int64_t>(offset, 0));
  }

  bool cutAround(std::int64_t value, std::int64_t offset) {
    if (value > kLargestBound || value < -kLargestBound) return false;
    cuts.insert({value - offset, value - offset + 1});
    return true;
  }

  bool repeatAfter(std::int64_t period) {
    if (period <= 0 || period > kLongestPeriod) return false;
    modulus = std::lcm(modulus, period);
    return modulus <= kLongestPeriod;
  }

  bool note(const Instruction& use, std::int64_t offset) {
    if (use.kind == Instruction::Kind::Branch) return cutAround(use.b.value, offset);
    if (use.kind != Instruction::Kind::Compute || use.bits < kNarrowestBits) return false;
    const bool isLeft = use.a.variable().has_value();
    const Operand other = isLeft ? use.b : use.a;
    if (other.kind != Operand::Kind::Constant) return false;
    const std::int64_t value = *evaluate(Operator::Copy, other.value, 0, use.bits);
    narrow(use.bits, offset);
    if (use.op >= Operator::Equal) return cutAround(value, offset);
    if (value < -kLargestOffset || value > kLargestOffset) return false;
    switch (use.op) {
      case Operator::Copy: return reach(*use.result, offset);
      case Operator::Subtract:
        if (!isLeft) return false;
        [[fallthrough]];
      case Operator::Add:
        offset += use.op == Operator::Add ? value : -value;
        narrow(use.bits, offset);
        return reach(*use.result, offset);
      case Operator::Remainder:
      case Operator::RemainderUnsigned: return isLeft && repeatAfter(value);
      case Operator::And:
        return value >= 0 && repeatAfter(static_cast<std::int64_t>(
                                 std::bit_ceil(static_cast<std::uint64_t>(value) + 1)));
      default: return false;
    }
  }

  std::map<Slot, std::int64_t> offsets_;
  std::vector<Slot> pending_;
};

std::optional<Folding> foldingOf(const Instruction& loop, const Readers& readers) {
  const std::int64_t lower = loop.a.constant().value_or(-1);
  const std::int64_t step = loop.c.constant().value_or(0);
  if (lower < 0 || lower > kLargestBound || step <= 0 || step > kLargestOffset) return std::nullopt;
  CounterUses uses;
  if (!uses.follow(*loop.result, readers)) return std::nullopt;
  Folding folding{.starts = {lower}, .period = std::lcm(uses.modulus, step)};
  // No run is long enough to wrap 64 bits.
  if (uses.wrapsFrom < std::min(loop.b.constant().value_or(kEndless), kLargestBound)) {
    folding.exactFrom = uses.wrapsFrom;
    uses.cuts.insert(uses.wrapsFrom);
  }
  for (const std::int64_t cut : uses.cuts) {
    if (cut <= folding.starts.back()) continue;
    folding.starts.push_back(lower + step * static_cast<std::int64_t>(*tripsOf(lower, cut, step)));
  }
  return folding;
}

}  // namespace

void foldCounters(Builder& builder, Code& code) {
  const auto hasCounter = [](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::LoopNext && instruction.result;
  };
  if (std::ranges::none_of(code, hasCounter)) return;
  Readers readers;
  for (const Instruction& instruction : code) {
    for (const Operand operand : operandsOf(builder.network, instruction)) {
      if (operand.variable()) readers.emplace(operand.value, &instruction);
    }
  }
  for (Instruction& next : code) {
    std::optional<Folding> folding = hasCounter(next) ? foldingOf(next, readers) : std::nullopt;
    if (!folding) continue;
    folding->tripsLeft = builder.addSlot(0, true);
    next.folding = code[next.target - 1].folding = builder.network.foldings.size();
    builder.network.foldings.push_back(std::move(*folding));
  }
}

}  // namespace causalcheck::aie::engine
