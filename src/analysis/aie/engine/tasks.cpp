#include "analysis/aie/engine/tasks.h"

#include <algorithm>
#include <numeric>

namespace causalcheck::aie::engine {

void Footprint::evaluate(const Pattern& from, const State& state) {
  pattern = &from;
  buffer = valueOf(from.buffer, state);
  offset = valueOf(from.offset, state);
  bytes = valueOf(from.bytes, state);
  dimensions.clear();
  for (const Dimension& dimension : from.dimensions) {
    dimensions.emplace_back(valueOf(dimension.size, state), valueOf(dimension.stride, state));
  }
}

std::int64_t TaskTable::evaluate(const Network& network, std::uint32_t source, const State& state) {
  const TaskTemplate& from = network.templates[source];
  Task task{.source = &from};
  std::vector<std::int64_t> key{source};
  const auto need = [&](Operand operand, std::int64_t limit = kEndless) {
    const std::int64_t value = valueOf(operand, state);
    const bool isValid = value >= 0 && value <= limit;
    task.isUnknown |= !isValid;
    return key.emplace_back(isValid ? value : 0);
  };
  const auto lockStep = [&](const std::optional<LockUse>& use, Operand lock, Operand amount) {
    if (!use) return std::optional<LockStep>();
    const LockId id(need(lock, static_cast<std::int64_t>(network.locks.size()) - 1));
    return std::optional<LockStep>({id, use->action, need(amount), use->span});
  };
  if (from.chain != nullptr) {
    task.loopsTo = from.chain->loopsTo;
    task.issuesToken = from.chain->issuesToken;
  }
  if (!task.loopsTo) task.runs = need(from.runs);
  for (std::size_t at = 0; at != from.steps.size(); ++at) {
    const TaskTemplate::Step& step = from.steps[at];
    const std::int64_t bytes = need(step.bytes);
    Transfer& transfer = task.transfers.emplace_back(Transfer{.words = bytes, .tree = step.tree});
    if (from.chain == nullptr) continue;
    const Descriptor& descriptor = from.chain->descriptors[at];
    transfer.words = bytes / kWordBytes + (bytes % kWordBytes != 0 ? 1 : 0);
    transfer.acquire = lockStep(descriptor.acquire, step.acquire, step.acquireAmount);
    transfer.release = lockStep(descriptor.release, step.release, step.releaseAmount);
    transfer.span = descriptor.span;
    if (!step.pattern) continue;
    Footprint& footprint = transfer.footprint;
    footprint.evaluate(*step.pattern, state);
    if (step.iteration) {
      constexpr std::int64_t kLongestPeriod = 1 << 20;
      transfer.iterationSize = valueOf(step.iteration->size, state);
      transfer.iterationStride = valueOf(step.iteration->stride, state);
      if (transfer.iterationStride == 0) transfer.iterationSize = 1;
      const bool isUsable = transfer.iterationSize >= 1 && transfer.iterationStride != kUnknown &&
                            std::max(transfer.iterationSize, task.addressPeriod) <= kLongestPeriod;
      if (!isUsable) {
        footprint.offset = kUnknown;
        transfer.iterationSize = 1;
      }
      task.addressPeriod = std::lcm(task.addressPeriod, transfer.iterationSize);
    }
    key.insert(key.end(), {footprint.buffer, footprint.offset, transfer.iterationSize,
                           transfer.iterationStride});
    for (const auto& [size, stride] : footprint.dimensions) key.insert(key.end(), {size, stride});
  }
  key.push_back(task.isUnknown ? 1 : 0);
  const auto [entry, isNew] = numbers_.try_emplace(std::move(key), std::ssize(tasks_));
  if (isNew) tasks_.push_back(std::move(task));
  return entry->second;
}

}  // namespace causalcheck::aie::engine
