#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/aie/streams/stream_list.h"

namespace causalcheck::aie::dependency {

/// Upper bounds on what each stream sends, and lower bounds on what each receiver takes.
class Volumes {
 public:
  Volumes(const Design& design, const Inventory& inventory, const StreamList& streams);

  ByteCount sent(StreamId stream) const { return sent_[stream]; }
  bool isSilent(StreamId stream) const { return sent_[stream] == 0; }
  /// The bytes that all streams together bring to a receiver.
  ByteCount received(AgentId receiver) const { return received_[receiver]; }
  ByteCount capacity(AgentId receiver) const { return capacities_[receiver]; }
  bool canFill(AgentId receiver) const;
  std::optional<bool> maySendAfter(StreamId first, StreamId then) const;
  /// What `sender` would send down `stream`, which need not be in the list.
  ByteCount volumeOf(const Agent& sender, const Stream& stream) const;

 private:
  /// How many descriptors a looping chain runs before it waits for good; nothing if unknown.
  std::optional<std::size_t> loopLength(const Chain& chain) const;
  std::optional<std::size_t> walkLoop(const Chain& chain) const;
  ByteCount releasesByOthers(LockId lock, const Chain& chain) const;
  ByteCount releasesBy(const Chain& chain, LockId lock) const;
  ByteCount volumeOf(StreamId stream) const;
  ByteCount volumeInto(AgentId receiver) const;

  const Design& design_;
  const Inventory& inventory_;
  const StreamList& streams_;
  /// An entry is unknown while its walk is under way, which ends a cycle of chains.
  mutable std::map<const Chain*, std::optional<std::size_t>> loopLengths_;
  mutable int openWalks_ = 0;
  IdVector<StreamId, ByteCount> sent_;
  IdVector<AgentId, ByteCount> received_;
  IdVector<AgentId, ByteCount> capacities_;
};

}  // namespace causalcheck::aie::dependency
