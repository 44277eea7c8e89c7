#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace causalcheck::graph {

using Node = std::uint32_t;
/// An edge's place in the list that its graph was built from; keep edge labels in that order.
using EdgeIndex = std::uint32_t;

struct Edge {
  Node from;
  Node to;
};

/// Boost's `compressed_sparse_row_graph`, defined in `csr.h`.
struct Csr;

/// The one graph type: an immutable directed multigraph. Each node's edges keep their given order.
///
/// It is a handle on a Boost.Graph graph that keeps Boost's headers out of most translation units.
class Digraph {
 public:
  Digraph();
  Digraph(std::size_t nodeCount, std::span<const Edge> edges);

  std::uint32_t nodeCount() const { return static_cast<std::uint32_t>(offsets_.size() - 1); }
  std::uint32_t edgeCount() const { return static_cast<std::uint32_t>(targets_.size()); }
  std::span<const Node> successors(Node node) const { return row(targets_, node); }
  /// The indices of the edges to `successors(node)`, in the same order.
  std::span<const EdgeIndex> edgesFrom(Node node) const { return row(indices_, node); }
  /// The same edges, with the same indices, pointing the other way.
  Digraph reversed() const;
  const Csr& csr() const { return *csr_; }

 private:
  std::span<const std::uint32_t> row(std::span<const std::uint32_t> all, Node node) const {
    return all.subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }

  std::shared_ptr<const Csr> csr_;
  std::span<const std::uint32_t> offsets_;
  std::span<const Node> targets_;
  std::span<const EdgeIndex> indices_;
};

}  // namespace causalcheck::graph
