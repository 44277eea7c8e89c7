#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/aie/engine/network.h"
#include "analysis/aie/engine/state.h"

namespace causalcheck::aie::engine {

inline std::int64_t valueOf(Operand operand, const State& state) {
  if (operand.kind == Operand::Kind::Variable) return state.slots[operand.value];
  return operand.isUnknown() ? kUnknown : operand.value;
}

/// A `Pattern` with its operands evaluated. Any of them may be `kUnknown`.
struct Footprint {
  const Pattern* pattern = nullptr;
  std::int64_t buffer = kUnknown;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  /// Sizes and strides.
  std::vector<std::pair<std::int64_t, std::int64_t>> dimensions;

  void evaluate(const Pattern& from, const State& state);
};

struct LockStep {
  LockId lock;
  LockAction action = LockAction::Release;
  std::int64_t amount = 0;
  Span span;
};

/// A descriptor with its operands evaluated.
struct Transfer {
  std::optional<LockStep> acquire;
  std::optional<LockStep> release;
  std::int64_t words = 0;
  std::optional<TreeId> tree;
  Span span;
  /// These are set only where accesses are followed.
  Footprint footprint;
  std::int64_t iterationSize = 1;
  std::int64_t iterationStride = 0;
};

struct Task {
  const TaskTemplate* source = nullptr;
  std::vector<Transfer> transfers;
  std::optional<std::uint32_t> loopsTo;
  std::int64_t runs = 1;
  bool issuesToken = false;
  /// The number of runs after which all addresses repeat.
  std::int64_t addressPeriod = 1;
  /// A length, lock or count that it needs is not known.
  bool isUnknown = false;
};

/// Numbers tasks by their template and operands, so that a state can name a task by one number
/// and a loop that queues the same task again returns to the same state.
class TaskTable {
 public:
  std::int64_t evaluate(const Network& network, std::uint32_t source, const State& state);
  const Task& operator[](std::int64_t task) const { return tasks_[task]; }

 private:
  std::deque<Task> tasks_;
  std::map<std::vector<std::int64_t>, std::int64_t> numbers_;
};

}  // namespace causalcheck::aie::engine
