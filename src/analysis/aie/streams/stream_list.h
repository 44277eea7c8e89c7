#pragma once

#include <map>
#include <vector>

#include "analysis/aie/streams/inventory.h"

namespace causalcheck::aie::dependency {

/// The streams of a design, with the agents at their ends.
struct StreamList {
  struct Ends {
    std::optional<AgentId> sender;
    std::optional<AgentId> receiver;
  };

  /// Adds the agents that only a stream names to `inventory`.
  StreamList(const Design& design, const Fabric& fabric, Inventory& inventory);

  IdVector<StreamId, Stream> all;
  IdVector<StreamId, Ends> ends;
  IdVector<AgentId, std::vector<StreamId>> incoming;
  std::vector<StoppedRoute> stopped;

  /// Streams that one packet travels together: the same source and id, and both traced or both
  /// not. A circuit is a tree by itself.
  using TreeId = Id<struct TreeTag>;
  IdVector<TreeId, std::vector<StreamId>> trees;
  IdVector<StreamId, TreeId> treeOf;
};

using TreeId = StreamList::TreeId;

}  // namespace causalcheck::aie::dependency
