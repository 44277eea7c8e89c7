#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "oracles/timeline/program.h"

namespace causalcheck::test {

/// Uses every feature. Each choice is usually right, so many of them are clean or have one fault.
QueueProgram smallQueueProgram(unsigned seed);

/// Random waits for earlier ops, each with a semaphore of its own. It never hangs, but races.
QueueProgram tangledQueueProgram(unsigned seed, std::size_t opCount);

/// Phases of ops that write slices or read across them, joined by waits of which a few are lost.
QueueProgram phasedQueueProgram(unsigned seed);

/// Shapes of clean programs of any size.
enum class Workload : std::uint8_t {
  /// 64 in-order queues. Each op reads what a recent op on another queue wrote.
  Mesh,
  OutOfOrderMesh,
  MeshWithSemaphorePerOp,
  OutOfOrderMeshWithSemaphorePerOp,
  /// One out-of-order queue on which 500 ops at a time write slices that the next op reads.
  ForkJoin,
  /// The same, but each of the 500 reads all that the 500 before it wrote.
  AllGather,
  /// Each op appends to one buffer and reads all that is in it.
  GrowingCache,
  /// 64 queues hand blocks of one memory to each other by free and allocate.
  Pool,
};

struct NamedWorkload {
  std::string_view name;
  Workload workload;
};
inline constexpr std::array<NamedWorkload, 8> kWorkloads{{
    {"mesh", Workload::Mesh},
    {"out-of-order", Workload::OutOfOrderMesh},
    {"semaphore-per-op", Workload::MeshWithSemaphorePerOp},
    {"out-of-order-semaphore-per-op", Workload::OutOfOrderMeshWithSemaphorePerOp},
    {"fork-join", Workload::ForkJoin},
    {"all-gather", Workload::AllGather},
    {"growing-cache", Workload::GrowingCache},
    {"pool", Workload::Pool},
}};

QueueProgram largeQueueProgram(Workload workload, std::size_t opCount);

}  // namespace causalcheck::test
