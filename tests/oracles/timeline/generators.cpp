#include "oracles/timeline/generators.h"

#include <algorithm>
#include <random>

namespace causalcheck::test {
namespace {

using Step = QueueProgram::Op;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool oneIn(std::size_t odds) { return below(odds) == 0; }

 private:
  std::mt19937 engine_;
};

void addRandomAccess(QueueProgram& program, Step& op, std::size_t buffer, Dice& dice) {
  const std::uint64_t size = program.buffers[buffer].bytes;
  const std::uint64_t offset = dice.below(size);
  (dice.oneIn(2) ? op.reads : op.writes).push_back({buffer, offset, 1 + dice.below(size - offset)});
}

void addSynchronisation(QueueProgram& program, Dice& dice) {
  std::vector<std::uint64_t> values;
  values.reserve(program.semaphores.size());
  for (const auto& semaphore : program.semaphores) values.push_back(semaphore.initial);
  for (Step& op : program.ops) {
    for (std::size_t waits = dice.below(4); waits > 0; --waits) {
      const std::size_t semaphore = dice.below(values.size());
      const bool early = dice.oneIn(program.semaphores[semaphore].external ? 3 : 15);
      op.waits[semaphore] =
          dice.oneIn(4) ? dice.below(values[semaphore] + 1) : values[semaphore] + (early ? 1 : 0);
    }
    for (std::size_t signals = dice.below(3); signals > 0; --signals) {
      const std::size_t semaphore = dice.below(values.size());
      if (op.signals.contains(semaphore)) continue;
      if (!dice.oneIn(8)) op.waits[semaphore] = values[semaphore];
      if (!dice.oneIn(40)) values[semaphore] += 1 + dice.below(2);
      op.signals[semaphore] = values[semaphore];
    }
  }
}

void addMemoryUse(QueueProgram& program, Dice& dice) {
  const bool managed = dice.oneIn(2);
  std::vector<bool> live;
  for (std::size_t count = 1 + dice.below(3); count > 0; --count) {
    program.buffers.push_back(
        {1 + dice.below(4), dice.oneIn(2) ? std::optional(dice.below(5)) : std::nullopt});
    live.push_back(!managed || dice.oneIn(3));
  }
  const std::vector<bool> liveAtStart = live;
  for (Step& op : program.ops) {
    const std::size_t buffer = dice.below(live.size());
    if (managed && ((!live[buffer] && !liveAtStart[buffer]) || dice.oneIn(50))) {
      op.allocates.push_back(buffer);
      live[buffer] = true;
    }
    if (!live[buffer] && !dice.oneIn(15)) continue;
    while (dice.oneIn(2)) addRandomAccess(program, op, buffer, dice);
    if (managed && dice.oneIn(2)) {
      op.frees.push_back(buffer);
      live[buffer] = false;
    }
  }
}

constexpr std::size_t kQueues = 64;

// Op n of a queue writes that queue's slot n % kSlots. It waits for, and reads, op n - 1 of another
// queue, chosen so that every queue hears from all others well before a slot comes round again.
QueueProgram meshProgram(std::size_t opCount, bool outOfOrder, bool semaphorePerOp) {
  constexpr std::size_t kSlots = 16;
  constexpr std::size_t kDimensions = 6;
  QueueProgram program{.outOfOrder = std::vector<bool>(kQueues, outOfOrder)};
  program.semaphores.resize(semaphorePerOp ? opCount : kQueues);
  program.buffers.resize(kQueues * kSlots, {4096});
  const auto signalOf = [&](std::size_t op) {
    return semaphorePerOp ? std::pair<std::size_t, std::uint64_t>(op, 1)
                          : std::pair<std::size_t, std::uint64_t>(op % kQueues, op / kQueues + 1);
  };
  const auto slotOf = [](std::size_t op) { return op % (kQueues * kSlots); };
  for (std::size_t index = 0; index < opCount; ++index) {
    Step op{.queue = index % kQueues,
            .signals = {signalOf(index)},
            .writes = {{slotOf(index), 0, 4096}}};
    if (index >= kQueues) {
      const std::size_t partner =
          (index - kQueues) ^ (std::size_t{1} << (index / kQueues % kDimensions));
      op.waits.insert(signalOf(partner));
      op.reads.push_back({slotOf(partner), 0, 4096});
      if (outOfOrder) op.waits.insert(signalOf(index - kQueues));
    }
    program.ops.push_back(std::move(op));
  }
  return program;
}

QueueProgram forkJoinProgram(std::size_t opCount, bool gathers) {
  constexpr std::size_t kWidth = 500;
  QueueProgram program{.outOfOrder = {true}, .buffers = {{kWidth * 64}, {kWidth * 64}}};
  program.semaphores.resize(kWidth + 1);
  program.ops.push_back({.signals = {{kWidth, 1}}, .writes = {{1, 0, kWidth * 64}}});
  for (std::uint64_t round = 1; program.ops.size() < opCount; ++round) {
    const std::size_t output = gathers ? (round + 1) % 2 : 0;
    Step join{.signals = {{kWidth, round + 1}}};
    if (!gathers) join.reads.push_back({output, 0, kWidth * 64});
    for (std::size_t slice = 0; slice < kWidth; ++slice) {
      program.ops.push_back({.waits = {{kWidth, round}},
                             .signals = {{slice, round}},
                             .reads = {{1 - output, 0, kWidth * 64}},
                             .writes = {{output, slice * 64, 64}}});
      join.waits[slice] = round;
    }
    program.ops.push_back(std::move(join));
  }
  return program;
}

QueueProgram growingCacheProgram(std::size_t opCount) {
  QueueProgram program{
      .outOfOrder = {false, false}, .semaphores = {{}}, .buffers = {{opCount * 256}}};
  for (std::size_t index = 0; index < opCount; ++index) {
    program.ops.push_back({.queue = index % 2,
                           .waits = {{0, index}},
                           .signals = {{0, index + 1}},
                           .reads = {{0, 0, (index + 1) * 256}},
                           .writes = {{0, index * 256, 256}}});
  }
  return program;
}

QueueProgram poolProgram(std::size_t opCount) {
  QueueProgram program{.outOfOrder = std::vector<bool>(kQueues)};
  program.semaphores.resize(kQueues);
  for (std::size_t index = 0; index < opCount; ++index) {
    const std::size_t round = index / kQueues;
    program.buffers.push_back({4096, (index + round) % kQueues * 4096});
    program.ops.push_back({.queue = index % kQueues,
                           .waits = {{(index + 1) % kQueues, round}},
                           .signals = {{index % kQueues, round + 1}},
                           .allocates = {index},
                           .writes = {{index, 0, 4096}},
                           .frees = {index}});
  }
  return program;
}

}  // namespace

QueueProgram smallQueueProgram(unsigned seed) {
  Dice dice(seed);
  QueueProgram program;
  for (std::size_t count = 1 + dice.below(3); count > 0; --count) {
    program.outOfOrder.push_back(dice.oneIn(3));
  }
  for (std::size_t count = 1 + dice.below(4); count > 0; --count) {
    program.semaphores.push_back({dice.oneIn(6) ? 2U : 0U, dice.oneIn(8)});
  }
  if (program.outOfOrder.size() > 1 && dice.oneIn(3)) program.collectives.assign(2, {0, 1});
  for (const std::size_t count = 2 + dice.below(7); program.ops.size() < count;) {
    if (program.collectives.empty() || !dice.oneIn(3)) {
      program.ops.push_back({.queue = dice.below(program.outOfOrder.size())});
      continue;
    }
    const std::size_t collective = dice.below(2);
    program.ops.push_back({.queue = 0, .collective = collective});
    if (!dice.oneIn(20)) program.ops.push_back({.queue = 1, .collective = collective});
  }
  addSynchronisation(program, dice);
  addMemoryUse(program, dice);
  while (dice.oneIn(3)) {
    const std::size_t at = dice.below(program.ops.size() - 1);
    std::swap(program.ops[at], program.ops[at + 1]);
  }
  return program;
}

QueueProgram tangledQueueProgram(unsigned seed, std::size_t opCount) {
  Dice dice(seed);
  QueueProgram program{.buffers = {{200, 0}, {200, 100}, {8}, {64}}};
  for (std::size_t count = 1 + dice.below(6); count > 0; --count) {
    program.outOfOrder.push_back(!dice.oneIn(3));
  }
  program.semaphores.resize(opCount);
  const std::size_t window = 1 + dice.below(dice.oneIn(2) ? 8 : opCount);
  for (std::size_t index = 0; index < opCount; ++index) {
    Step op{.queue = dice.below(program.outOfOrder.size()), .signals = {{index, 1}}};
    const std::size_t waits = dice.below(dice.oneIn(20) ? 30 : 4);
    for (std::size_t wait = 0; wait < waits && index > 0; ++wait) {
      op.waits[index - 1 - dice.below(std::min(index, window))] = 1;
    }
    if (dice.oneIn(2)) addRandomAccess(program, op, dice.below(program.buffers.size()), dice);
    program.ops.push_back(std::move(op));
  }
  return program;
}

QueueProgram phasedQueueProgram(unsigned seed) {
  constexpr std::size_t kSlices = 90;
  Dice dice(seed);
  QueueProgram program{.outOfOrder = {true}, .buffers = {{kSlices}}};
  const auto submit = [&](Step op, const std::vector<std::size_t>& after) {
    for (const std::size_t source : after) {
      if (!dice.oneIn(500)) op.waits[source] = 1;
    }
    op.signals[program.ops.size()] = 1;
    program.ops.push_back(std::move(op));
    return program.ops.size() - 1;
  };
  std::vector<std::size_t> phase{submit({}, {})};
  for (int count = 0; count < 6; ++count) {
    const std::array joins{submit({}, phase), submit({}, phase)};
    const bool writes = count % 2 == 0 && !dice.oneIn(5);
    phase.clear();
    for (std::size_t slice = dice.below(kSlices / 2); slice < kSlices; slice += writes ? 1 : 2) {
      const std::uint64_t begin = dice.oneIn(4) ? dice.below(kSlices) : 0;
      Step op;
      (writes ? op.writes : op.reads)
          .push_back({0, writes ? slice : begin, writes ? 1 : kSlices - begin});
      phase.push_back(submit(std::move(op), {joins.at(dice.oneIn(10) ? 1 : 0)}));
    }
  }
  program.semaphores.resize(program.ops.size());
  return program;
}

QueueProgram largeQueueProgram(Workload workload, std::size_t opCount) {
  switch (workload) {
    case Workload::Mesh: return meshProgram(opCount, false, false);
    case Workload::OutOfOrderMesh: return meshProgram(opCount, true, false);
    case Workload::MeshWithSemaphorePerOp: return meshProgram(opCount, false, true);
    case Workload::OutOfOrderMeshWithSemaphorePerOp: return meshProgram(opCount, true, true);
    case Workload::ForkJoin: return forkJoinProgram(opCount, false);
    case Workload::AllGather: return forkJoinProgram(opCount, true);
    case Workload::GrowingCache: return growingCacheProgram(opCount);
    case Workload::Pool: break;
  }
  return poolProgram(opCount);
}

}  // namespace causalcheck::test
