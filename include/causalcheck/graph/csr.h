#pragma once

#include <boost/graph/compressed_sparse_row_graph.hpp>

#include "causalcheck/graph/digraph.h"

namespace causalcheck::graph {

/// Each edge's bundled property is its `EdgeIndex`.
using BoostGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property,
                                                      EdgeIndex, boost::no_property, Node, Node>;

struct Csr {
  BoostGraph graph;
};

}  // namespace causalcheck::graph
