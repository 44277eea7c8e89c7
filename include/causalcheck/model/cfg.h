#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/graph/digraph.h"
#include "causalcheck/support/id.h"
#include "causalcheck/support/span.h"

namespace causalcheck::cfg {

/// A block is known by its node in `Function::graph`.
using graph::Node;
using ValueId = Id<struct ValueTag>;

struct Block {
  std::string_view name;
  Span span;
};

struct Use {
  ValueId value;
  Span span;
};

struct PhiInput {
  Node from = 0;
  /// The input is `constant` if this is absent.
  std::optional<ValueId> value;
  std::int64_t constant = 0;
  Span span;

  bool hasSameValue(const PhiInput& other) const {
    return value == other.value && constant == other.constant;
  }
};

struct Phi {
  ValueId value;
  Span span;
  /// Strictly ascending by `from`.
  std::vector<PhiInput> inputs;
};

struct Definition {
  ValueId value;
  Span span;
  /// If they are not given, the value may be computed from any of its block's `uses`.
  std::optional<std::vector<Use>> operands;
  bool threadDependent = false;
};

struct Branch {
  Span span;
  /// If they are not given, any value that the block uses or defines may choose the successor.
  std::optional<std::vector<Use>> conditions;
  bool threadDependent = false;

  bool isDescribed() const { return conditions || threadDependent; }
};

struct Barrier {
  std::string_view name;
  Span span;
};

/// What one block does, in the order of the members.
struct Code {
  Node block = 0;
  std::vector<Phi> phis;
  std::vector<Definition> definitions;
  std::vector<Use> uses;
  std::vector<Barrier> barriers;
  Branch branch;
};

/// What another program says is a block's immediate dominator.
struct Claim {
  /// Absent for "no dominator". It may lie outside the graph.
  std::optional<Node> dominator;
  Span span;
};

/// One control-flow graph, with at least one block. `blocks`, `entry` and `graph` are all that
/// dominators need.
struct Function {
  std::string_view name;
  Span span;
  std::vector<Block> blocks;
  Node entry = 0;
  /// The input does not mark its entry, so the reader chose one from the shape of the graph.
  bool entryIsInferred = false;
  graph::Digraph graph;
  IdVector<ValueId, std::string_view> values;
  /// Only for the blocks that have some, ascending by block.
  std::vector<Code> code;
  /// Empty, or one for each block.
  std::vector<Claim> claims;
  /// What the reader took for granted, in whole sentences.
  std::vector<std::string> assumptions;

  std::string_view nameOf(Node block) const { return blocks[block].name; }
};

}  // namespace causalcheck::cfg
