#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/support/name_index.h"
#include "input/dot/tokens.h"

namespace causalcheck::dot {

/// The nodes and edges that one graph's statements make. All text is a number in a `NameIndex`.
struct Statements {
  struct Node {
    std::uint32_t name;
    std::optional<std::uint32_t> label;
  };
  struct Edge {
    std::uint32_t from;
    std::uint32_t to;
    std::optional<std::uint32_t> style;
    std::optional<std::uint32_t> direction;
  };
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

/// Applies DOT's grammar through Boost's reader. Throws `InputError`.
///
/// Boost is given each name as a short number. Its own lexer refuses letters outside ASCII, runs
/// out of stack on the labels of long blocks, and keeps no positions.
Statements parse(std::span<const Token> tokens, NameIndex& names);

}  // namespace causalcheck::dot
