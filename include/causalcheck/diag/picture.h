#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace causalcheck {

/// What a person would draw on a whiteboard, as plain data. Renderers turn it into DOT or SVG.
struct Picture {
  enum class Layout : std::uint8_t {
    /// The renderer places the nodes; the first is the entry.
    Graph,
    /// A node's `column` indexes `lanes` (queues, warps, before and after); rows run downwards.
    Lanes,
    /// A node sits on the tile (`column`, `row`) of an array whose row 0 is at the bottom.
    Tiles,
  };
  enum class Emphasis : std::uint8_t { Faint, Normal, Involved, Fault };

  struct Node {
    std::string label;
    std::string detail;
    std::uint32_t column = 0;
    std::uint32_t row = 0;
    Emphasis emphasis = Emphasis::Normal;
    /// The index of the witness step that this stands for.
    std::optional<std::uint32_t> step;
  };
  struct Edge {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::string label;
    Emphasis emphasis = Emphasis::Normal;
    std::optional<std::uint32_t> step;
  };
  /// One row of a warp-by-lane grid: the lanes that are there, and those that should be.
  struct Warp {
    std::uint32_t activeLanes = 0;
    std::uint32_t missingLanes = 0;
  };

  Layout layout = Layout::Graph;
  std::string title;
  std::vector<std::string> lanes;
  /// For `Tiles`: the array's width, and what each row holds ("shim", "mem", "core").
  std::uint32_t tileColumns = 0;
  std::vector<std::string> tileRows;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<Warp> warps;
};

}  // namespace causalcheck
