#include "causalcheck/report/dot.h"

#include <fmt/format.h>

#include <iterator>
#include <map>

#include "causalcheck/report/text_sink.h"
#include "causalcheck/support/text.h"

namespace causalcheck::report {
namespace {

/// For use between double quotes, where Graphviz also expands `\N` escapes and `&lt;` entities.
std::string dotEscaped(std::string_view text) {
  std::string result;
  for (const char byte : printable(text)) {
    if (byte == '"' || byte == '\\') result += '\\';
    result += byte;
    if (byte == '&') result += "amp;";
  }
  return result;
}

std::string_view dotStyle(Picture::Emphasis emphasis) {
  switch (emphasis) {
    case Picture::Emphasis::Faint: return ", color=gray60, fontcolor=gray45, style=dashed";
    case Picture::Emphasis::Involved: return ", color=royalblue3, penwidth=2";
    case Picture::Emphasis::Fault: return ", color=red3, fontcolor=red3, penwidth=2";
    case Picture::Emphasis::Normal: break;
  }
  return "";
}

void writeDotHead(std::string_view title, std::string& out) {
  fmt::format_to(std::back_inserter(out),
                 "digraph \"{0}\" {{\n  label=\"{0}\";\n  node [shape=box];\n", dotEscaped(title));
}

void writeDotEdge(const Picture::Edge& edge, std::string& out) {
  fmt::format_to(std::back_inserter(out), "  n{} -> n{} [label=\"{}\"{}];\n", edge.from, edge.to,
                 dotEscaped(edge.label), dotStyle(edge.emphasis));
}

void writeDotNode(std::size_t index, const Picture::Node& node, std::string& out) {
  fmt::format_to(std::back_inserter(out), "  n{} [label=\"{}{}{}\"{}];\n", index,
                 dotEscaped(node.label), node.detail.empty() ? "" : "\\n", dotEscaped(node.detail),
                 dotStyle(node.emphasis));
}

void writeDotClusters(const Picture& picture, std::string& out) {
  const bool byTile = picture.layout == Picture::Layout::Tiles;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> clusters;
  for (std::size_t index = 0; index < picture.nodes.size(); ++index) {
    const Picture::Node& node = picture.nodes[index];
    clusters[{node.column, byTile ? node.row : 0}].push_back(index);
  }
  for (const auto& [place, members] : clusters) {
    const auto [column, row] = place;
    fmt::format_to(
        std::back_inserter(out), "  subgraph cluster_{}_{} {{ label=\"{}\";\n", column, row,
        byTile ? fmt::format("tile ({}, {})", column, row) : dotEscaped(picture.lanes.at(column)));
    for (const std::size_t index : members) writeDotNode(index, picture.nodes[index], out);
    out += "  }\n";
  }
}

}  // namespace

void writeDot(const Picture& picture, std::string& out) {
  writeDotHead(picture.title, out);
  if (picture.layout == Picture::Layout::Graph) {
    for (std::size_t index = 0; index < picture.nodes.size(); ++index) {
      writeDotNode(index, picture.nodes[index], out);
    }
  } else {
    writeDotClusters(picture, out);
  }
  for (const Picture::Edge& edge : picture.edges) writeDotEdge(edge, out);
  out += "}\n";
}

DotWriter::DotWriter(std::string_view title, TextSink& out) : out_(&out) {
  writeDotHead(title, out.pending());
}

void DotWriter::node(std::size_t index, const Picture::Node& node) {
  writeDotNode(index, node, out_->pending());
  out_->flushIfFull();
}

void DotWriter::edge(const Picture::Edge& edge) {
  writeDotEdge(edge, out_->pending());
  out_->flushIfFull();
}

void DotWriter::end() { *out_ += "}\n"; }

}  // namespace causalcheck::report
