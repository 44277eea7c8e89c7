#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/aie/engine/builder.h"
#include "analysis/aie/engine/slice.h"

namespace causalcheck::aie::engine {

/// Decides which ops of which programs the machine has to run, and which buffers it has to keep
/// the values of. It adds those buffers to the network's memories.
class Relevance {
 public:
  struct Slices {
    /// What synchronisation depends on.
    Slice control;
    /// That, and what the addresses of accesses depend on where they are followed.
    Slice all;
    /// For each body: nothing within it synchronises.
    IdVector<BodyId, bool> isQuiet;
    /// For each body: something within it writes a memory.
    IdVector<BodyId, bool> storesValues;
  };

  Relevance(Builder& builder, std::span<const Part* const> parts);

  const Slices& slicesOf(const Part& part) const {
    return entries_[entryOf_.at(part.program)].slices;
  }
  /// The memory that stands for a constant buffer operand of `part`, if its values are kept.
  std::optional<std::uint32_t> memoryOf(const Part& part, Operand buffer) const;
  const Contract* contractOf(const op::Kernel& kernel) const;
  /// Whether a call may write, or may read, one of its arguments.
  bool mayWrite(const op::Kernel& kernel, const op::Kernel::Argument& argument) const;
  bool mayRead(const op::Kernel& kernel, const op::Kernel::Argument& argument) const;

 private:
  struct Entry {
    const Part* part;
    Slices slices;
  };

  void excludeUnkeepable(const Part& part);
  void excludeWrittenBy(const Design& owner, const Chain& chain);
  void exclude(const Design& owner, Operand buffer);
  bool synchronises(const Program& program, const Op& op) const;
  bool storesValue(const Part& part, const Op& op) const;
  void growAll(bool withAccesses);
  void keepLoadedBuffers(const Part& part, const Slice& slice);
  void classifyBodies(Entry& entry) const;

  Builder& builder_;
  std::vector<Entry> entries_;
  std::map<const Program*, std::size_t> entryOf_;
  std::map<BufferId, std::uint32_t> memories_;
  /// Buffers that something may write in a way that the machine does not follow.
  std::vector<bool> unkeepable_;
  bool allUnkeepable_ = false;
};

}  // namespace causalcheck::aie::engine
