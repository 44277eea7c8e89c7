#include "oracles/cfg/graphs.h"

#include <algorithm>
#include <numeric>

namespace causalcheck::cfg::oracle {
namespace {

class ProgramBuilder {
 public:
  explicit ProgramBuilder(Random& random) : random_(&random) {}

  Successors build(Node count) {
    for (Node at = add({}); nodes_.size() < count;) at = statement(at, 0);
    return std::move(nodes_);
  }

 private:
  static constexpr int kDeepest = 6;

  Node add(std::initializer_list<Node> predecessors) {
    const auto node = static_cast<Node>(nodes_.size());
    nodes_.emplace_back();
    for (const Node from : predecessors) nodes_[from].push_back(node);
    return node;
  }

  Node body(Node branch, int depth) {
    Node at = add({branch});
    for (Node left = depth < kDeepest ? below(*random_, 3) : 0; left > 0; --left) {
      at = statement(at, depth + 1);
    }
    return at;
  }

  Node statement(Node at, int depth) {
    switch (below(*random_, 4)) {
      case 0: return add({at});
      case 1: return add({body(at, depth), at});
      case 2: return add({body(at, depth), body(at, depth)});
      default: break;
    }
    const Node header = add({at});
    const Node latch = body(header, depth);
    nodes_[latch].push_back(header);
    return add({header});
  }

  Random* random_;
  Successors nodes_;
};

}  // namespace

graph::Digraph digraphOf(const Successors& successors) {
  std::vector<graph::Edge> edges;
  for (Node node = 0; node < successors.size(); ++node) {
    for (const Node next : successors[node]) edges.push_back({node, next});
  }
  return {successors.size(), edges};
}

std::string jsonOf(const Successors& successors) {
  std::string text = R"({"kind":"cfg","version":1,"entry":"b0","blocks":[)";
  for (Node node = 0; node < successors.size(); ++node) {
    text += R"({"id":"b)" + std::to_string(node) + R"(","succs":[)";
    for (const Node next : successors[node]) text += "\"b" + std::to_string(next) + "\",";
    if (text.back() == ',') text.pop_back();
    text += "]},";
  }
  text.back() = ']';
  return text + "}\n";
}

Successors arbitraryGraph(Node count, Random& random) {
  Successors successors(count);
  const bool mostlyForwards = below(random, 2) == 0;
  for (Node node = 0; node < count; ++node) {
    for (Node left = below(random, 8) == 0 ? 0 : 1 + below(random, 3); left > 0; --left) {
      const Node near = std::min(node + 1 + below(random, 3), count - 1);
      successors[node].push_back(mostlyForwards && below(random, 4) > 0 ? near
                                                                        : below(random, count));
    }
  }
  return successors;
}

Successors randomGraph(Node count, Random& random) {
  Successors successors(count);
  for (Node node = 1; node < count; ++node) {
    successors[below(random, node)].push_back(node);
    successors[node - 1].push_back(1 + below(random, count - 1));
  }
  return successors;
}

Successors structuredGraph(Node count, Random& random) {
  return ProgramBuilder(random).build(count);
}

Successors shuffled(const Successors& successors, Random& random) {
  std::vector<Node> place(successors.size());
  std::iota(place.begin(), place.end(), Node{0});
  std::shuffle(place.begin() + 1, place.end(), random);
  Successors moved(successors.size());
  for (Node node = 0; node < successors.size(); ++node) {
    for (const Node next : successors[node]) moved[place[node]].push_back(place[next]);
  }
  return moved;
}

Successors chainGraph(Node count) {
  Successors successors(count);
  for (Node node = 1; node < count; ++node) successors[node - 1] = {node};
  return successors;
}

Successors ladderGraph(Node count) {
  Successors successors = chainGraph(count);
  successors[0].push_back(count - 1);
  for (Node node = 2; node < count; ++node) successors[node].push_back(node - 1);
  return successors;
}

Successors combGraph(Node count) {
  Successors successors = chainGraph(count / 2);
  successors.resize(count);
  for (Node leaf = count / 2; leaf < count; ++leaf) {
    successors[count / 2 - 1].push_back(leaf);
    successors[0].push_back(leaf);
  }
  return successors;
}

}  // namespace causalcheck::cfg::oracle
