#pragma once

#include <functional>
#include <string>
#include <vector>

#include "causalcheck/graph/digraph.h"

namespace causalcheck::bench {

struct LlvmPeer {
  /// Builds the dominator tree of every function, which are parsed already.
  std::function<void()> buildTrees;
  /// LLVM's answer for each function, to be compared with ours.
  std::vector<std::vector<graph::Node>> dominators;
};

LlvmPeer loadIntoLlvm(const std::string& assembly);

}  // namespace causalcheck::bench
