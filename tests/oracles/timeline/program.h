#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace causalcheck::test {

/// A timeline that shares no code with the model. Its elements are named q0, c0, s0, b0, op0.
struct QueueProgram {
  struct Semaphore {
    std::uint64_t initial = 0;
    bool external = false;
  };
  struct Buffer {
    std::uint64_t bytes = 0;
    /// Its place in the one shared memory.
    std::optional<std::uint64_t> offset;
  };
  struct Range {
    std::size_t buffer = 0;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };
  struct Op {
    std::size_t queue = 0;
    std::optional<std::size_t> collective;
    std::map<std::size_t, std::uint64_t> waits;
    std::map<std::size_t, std::uint64_t> signals;
    std::vector<std::size_t> allocates;
    std::vector<Range> reads;
    std::vector<Range> writes;
    std::vector<std::size_t> frees;
  };

  std::vector<bool> outOfOrder;
  /// The members of each collective.
  std::vector<std::vector<std::size_t>> collectives;
  std::vector<Semaphore> semaphores;
  std::vector<Buffer> buffers;
  std::vector<Op> ops;

  bool overlap(const Range& a, const Range& b) const;
  std::string json() const;
};

}  // namespace causalcheck::test
