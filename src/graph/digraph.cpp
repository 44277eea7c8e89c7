#include "causalcheck/graph/digraph.h"

#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>

#include "causalcheck/graph/csr.h"

namespace causalcheck::graph {
namespace {

struct AsPair {
  std::pair<Node, Node> operator()(const Edge& edge) const { return {edge.from, edge.to}; }
};

}  // namespace

Digraph::Digraph() : Digraph(0, {}) {}

Digraph::Digraph(std::size_t nodeCount, std::span<const Edge> edges) {
  // Boost's multi-pass constructor is a counting sort, which keeps each node's edges in order.
  csr_.reset(new Csr{BoostGraph(
      boost::edges_are_unsorted_multi_pass, boost::make_transform_iterator(edges.data(), AsPair()),
      boost::make_transform_iterator(edges.data() + edges.size(), AsPair()),
      boost::counting_iterator<EdgeIndex>(0), static_cast<Node>(nodeCount))});
  const auto& rows = csr_->graph.m_forward;
  offsets_ = rows.m_rowstart;
  targets_ = rows.m_column;
  indices_ = rows.m_edge_properties;
}

Digraph Digraph::reversed() const {
  std::vector<Edge> edges(edgeCount());
  for (Node node = 0; node < nodeCount(); ++node) {
    for (std::uint32_t at = offsets_[node]; at < offsets_[node + 1]; ++at) {
      edges[indices_[at]] = {targets_[at], node};
    }
  }
  return {nodeCount(), edges};
}

}  // namespace causalcheck::graph
