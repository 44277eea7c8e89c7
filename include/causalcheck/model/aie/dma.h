#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "causalcheck/model/aie/device.h"
#include "causalcheck/model/aie/operand.h"
#include "causalcheck/support/span.h"

namespace causalcheck::aie {

/// One DMA channel. `DMA : n` as a source is MM2S channel n, and as a destination S2MM channel n.
struct Channel {
  TileId tile;
  Direction direction = Direction::S2mm;
  int number = 0;
  friend constexpr auto operator<=>(Channel, Channel) = default;
};

enum class FifoPort : std::uint8_t { Produce, Consume };

/// Says that an element stands for one end of a user's FIFO, so that findings can name the FIFO.
/// A pool that both ends or two linked FIFOs share is noted with the FIFO and end that own it.
struct FifoEnd {
  FifoId fifo;
  FifoPort port = FifoPort::Produce;
  friend constexpr auto operator<=>(FifoEnd, FifoEnd) = default;
};

/// On AIE2 `Acquire` waits for exactly the amount, `AcquireAtLeast` waits for it and subtracts it,
/// and `Release` adds it. On AIE1 the amount is the state to wait for or to set.
enum class LockAction : std::uint8_t { Acquire, Release, AcquireAtLeast };

/// A lock op of a core, or of a descriptor.
struct LockUse {
  Operand lock;
  LockAction action = LockAction::Release;
  Operand amount = Operand::of(1);
  Span span;
};

struct PacketHeader {
  int id = 0;
  int type = 0;
  friend constexpr auto operator<=>(PacketHeader, PacketHeader) = default;
};

/// One level of an address pattern. The stride counts elements.
struct Dimension {
  Operand size;
  Operand stride;
};

/// A buffer descriptor: an acquire, one transfer and a release, in that order.
///
/// Invariant: in a static chain of a well-formed design, `buffer`, `offset`, `bytes` and the lock
/// operands are constant. In a task they are evaluated when the task is configured or queued.
struct Descriptor {
  Span span;
  std::optional<LockUse> acquire;
  std::optional<LockUse> release;
  /// Unknown where a raw write gave an address that belongs to no known buffer.
  Operand buffer;
  /// In bytes from the start of the buffer.
  Operand offset = Operand::of(0);
  /// What one run moves on the stream, with padding and without a packet header.
  Operand bytes;
  /// Outermost first. Without any, the transfer touches `bytes` contiguous bytes.
  std::vector<Dimension> dimensions;
  /// Run r of the descriptor starts (r mod size) * stride elements after `offset`.
  std::optional<Dimension> iteration;
  int elementBits = 32;
  /// Part of `bytes` is padding, which is not read from the buffer.
  bool padded = false;
  /// The header that each run sends first. Inherited ones (task, shim allocation) are filled in.
  std::optional<PacketHeader> packet;
  /// The hardware slot, if the design names one.
  std::optional<int> id;
  /// An earlier chain runs this very descriptor too, so it takes no slot of its own.
  bool shared = false;
};

/// A list of descriptors for one channel: a static chain, or a task of a runtime sequence.
struct Chain {
  /// The allocation or FIFO that the user named the channel by, else the task's name; may be empty.
  std::string name;
  Span span;
  /// Where `fifo` is set in a design that is not lowered, only `lowerFifos` fills this in.
  Channel channel;
  std::optional<FifoEnd> fifo;
  /// In the order in which they run. A static chain with none programs nothing.
  std::vector<Descriptor> descriptors;
  /// After the last descriptor the chain goes on at this one for ever, and `runs` is irrelevant.
  std::optional<std::uint32_t> loopsTo;
  /// How often the whole list runs: the repeat count plus one.
  Operand runs = Operand::of(1);
  /// One completion token after the last run.
  bool issuesToken = false;
};

}  // namespace causalcheck::aie
