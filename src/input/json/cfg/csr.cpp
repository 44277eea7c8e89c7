#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/support/text.h"
#include "input/json/cfg/parts.h"

namespace causalcheck::cfg {
namespace {

/// An array of 32-bit numbers, which can report a fault at any of its entries.
struct Column {
  Column(const json::Object& csr, std::string_view name) : key(name), source(csr.required(name)) {
    const json::Children<json::Value> items = source.items();
    values.reserve(items.size());
    for (const json::Value item : items) values.push_back(item.integer<std::uint32_t>());
  }

  void failAt(std::size_t index, const std::string& fault) const {
    auto item = source.items().begin();
    for (std::size_t skipped = 0; skipped < index; ++skipped) ++item;
    (*item).fail(kInputBadValue,
                 fmt::format("`{}[{}]` is {}, {}", key, index, values[index], fault));
  }

  std::string_view key;
  json::Value source;
  std::vector<std::uint32_t> values;
};

struct Rows {
  std::span<std::uint32_t> row(Node node) {
    const std::uint32_t first = offsets.values[node];
    return std::span(targets.values).subspan(first, offsets.values[node + 1] - first);
  }

  Column offsets;
  Column targets;
};

/// Reports the first fault only, since it makes the rest meaningless.
bool validateRows(const Rows& rows, std::size_t nodeCount) {
  const std::vector<std::uint32_t>& offsets = rows.offsets.values;
  const std::vector<std::uint32_t>& targets = rows.targets.values;
  const auto fall = std::ranges::is_sorted_until(offsets);
  const auto stray = std::ranges::find_if(targets, [&](Node node) { return node >= nodeCount; });
  if (offsets.size() != nodeCount + 1) {
    rows.offsets.source.fail(
        kInputBadValue,
        fmt::format("`{}` has length {}, but a graph of {} needs {}", rows.offsets.key,
                    offsets.size(), counted(nodeCount, "node"), nodeCount + 1));
  } else if (offsets.front() != 0) {
    rows.offsets.failAt(0, "but offsets start at 0");
  } else if (fall != offsets.end()) {
    rows.offsets.failAt(static_cast<std::size_t>(fall - offsets.begin()),
                        fmt::format("less than the {} before it", fall[-1]));
  } else if (targets.size() != offsets.back()) {
    rows.targets.source.fail(
        kInputBadValue, fmt::format("`{}` has length {}, but `{}[{}]` says {}", rows.targets.key,
                                    targets.size(), rows.offsets.key, nodeCount, offsets.back()));
  } else if (stray != targets.end()) {
    rows.targets.failAt(static_cast<std::size_t>(stray - targets.begin()),
                        fmt::format("but the last node is {}", nodeCount - 1));
  } else {
    return true;
  }
  return false;
}

/// Rows are compared as sets, since neither order nor repeats matter to dominators.
void verifyTranspose(Rows& given, const graph::Digraph& predecessors) {
  std::vector<Node> sorted;
  for (Node node = 0; node < predecessors.nodeCount(); ++node) {
    // The edges were listed by source, so these ascend.
    const std::span<const Node> actual = predecessors.successors(node);
    const std::span<const Node> row = given.row(node);
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (std::ranges::binary_search(actual, row[at])) continue;
      given.targets.failAt(given.offsets.values[node] + at,
                           fmt::format("but `targets` has no edge from {} to {}", row[at], node));
      return;
    }
    sorted.assign(row.begin(), row.end());
    std::ranges::sort(sorted);
    for (const Node from : actual) {
      if (std::ranges::binary_search(sorted, from)) continue;
      given.offsets.failAt(node, fmt::format("and that row of `pred_targets` lacks {0}, although "
                                             "`targets` has an edge from {0} to {1}",
                                             from, node));
      return;
    }
  }
}

std::vector<Block> numberedBlocks(json::Value offsets, std::size_t count, SourceFile& file) {
  std::string digits;
  for (std::size_t node = 0; node < count; ++node) digits += std::to_string(node);
  std::string_view names = file.keep(std::move(digits));
  std::vector<Block> blocks;
  blocks.reserve(count);
  std::size_t width = 1;
  std::size_t nextWider = 10;
  for (auto item = offsets.items().begin(); blocks.size() < count; ++item) {
    if (blocks.size() == nextWider) {
      ++width;
      nextWider *= 10;
    }
    blocks.push_back({names.substr(0, width), (*item).span()});
    names.remove_prefix(width);
  }
  return blocks;
}

}  // namespace

std::vector<graph::Edge> loadCsr(json::Value csr, std::optional<json::Value> entry,
                                 json::Document& document, Function& function) {
  const json::Object object =
      csr.object({"node_count", "offsets", "targets", "pred_offsets", "pred_targets"});
  Rows successors{{object, "offsets"}, {object, "targets"}};
  std::optional<Rows> predecessors;
  if (object.optional("pred_offsets") || object.optional("pred_targets")) {
    predecessors = Rows{{object, "pred_offsets"}, {object, "pred_targets"}};
  }
  const auto stated = object.optional("node_count");
  const std::size_t count = stated ? stated->integer<std::uint32_t>(1)
                                   : std::max<std::size_t>(successors.offsets.values.size(), 2) - 1;
  if (entry) function.entry = entry->integer<Node>();
  if (document.hasErrors() || !validateRows(successors, count)) return {};
  if (entry && function.entry >= count) {
    entry->fail(kInputBadValue,
                fmt::format("`entry` is {}, but the last node is {}", function.entry, count - 1));
  }

  std::vector<graph::Edge> edges;
  edges.reserve(successors.targets.values.size());
  for (Node node = 0; node < count; ++node) {
    for (const Node target : successors.row(node)) edges.push_back({node, target});
  }
  if (predecessors && validateRows(*predecessors, count)) {
    verifyTranspose(*predecessors, graph::Digraph(count, edges).reversed());
  }
  function.blocks = numberedBlocks(successors.offsets.source, count, document.file());
  return edges;
}

}  // namespace causalcheck::cfg
