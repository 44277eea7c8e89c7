#pragma once

#include <optional>
#include <vector>

#include "analysis/aie/streams/volumes.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::aie::dependency {

/// "`from` may wait on `to`".
struct AgentWait {
  enum class Kind : std::uint8_t { Lock, Stream, Cascade, Host, Assumed };
  Kind kind = Kind::Lock;
  AgentId from;
  AgentId to;
  Span span;
  /// Each is set for its own kind.
  LockId lock;
  StreamId stream;
};

/// Who may wait on whom among the cores, channels and controllers.
class WaitGraph {
 public:
  WaitGraph(const Design& design, const Inventory& inventory, const StreamList& streams,
            const Volumes& volumes);

  const std::vector<AgentWait>& waits() const { return waits_; }

  /// The agents that may have to move before the receiver of `stream` takes more, without passing
  /// through the stream's own two agents.
  std::vector<bool> neededToDrain(StreamId stream) const;
  /// The shortest chain of waits from the receiver of `stream` to an agent of `other` that
  /// `neededToDrain` holds.
  std::vector<AgentWait> chain(StreamId stream, StreamId other) const;

 private:
  void addLockWaits();
  void addStreamWaits();
  void addHostWaits(const std::vector<HostEvent>& events);
  void addAssumedWaits();
  void buildGraph();
  bool isNeverFull(AgentId agent) const;
  static AgentId agentOf(graph::Node node) { return AgentId(node / 2); }
  /// Where the search from the receiver of `stream` starts, and which edges it may take.
  std::pair<graph::Node, graph::EdgeFilter> searchFrom(StreamId stream) const;

  const Design& design_;
  const Inventory& inventory_;
  const StreamList& streams_;
  const Volumes& volumes_;
  std::vector<AgentWait> waits_;
  /// Agent a is the nodes 2a and 2a + 1. The second is a DMA receiver that is busy with a DMA
  /// sender. Such a sender finishes what it began, so the receiver waits for no other one.
  graph::Digraph graph_;
  std::vector<std::uint32_t> waitOfEdge_;
};

}  // namespace causalcheck::aie::dependency
