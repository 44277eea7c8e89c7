#include "analysis/aie/routing/tile_picture.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::aie {

Picture TilePicture::blank(const Design& design, std::string title) {
  Picture picture{.layout = Picture::Layout::Tiles,
                  .title = std::move(title),
                  .tileColumns = static_cast<std::uint32_t>(design.device->columns),
                  .tileRows = {"shim"}};
  for (int row = 1; row < design.device->rows; ++row) {
    picture.tileRows.emplace_back(row <= design.device->memRows ? "mem" : "core");
  }
  return picture;
}

std::uint32_t TilePicture::node(Coord at, const std::string& label) {
  const auto [entry, isNew] = nodes_.try_emplace({at, label}, picture_.nodes.size());
  if (isNew) {
    picture_.nodes.push_back({.label = label,
                              .column = static_cast<std::uint32_t>(std::max(0, at.column)),
                              .row = static_cast<std::uint32_t>(std::max(0, at.row))});
  }
  return entry->second;
}

std::uint32_t TilePicture::port(TilePort port, Direction direction) {
  if (port.port.bundle != Bundle::Dma) return node(port.at, describe(port.port));
  return node(port.at, fmt::format("{} {}", nameOf(direction), port.port.number));
}

std::uint32_t TilePicture::hop(const Hop& hop) {
  if (!hop.arbiter) return port(hop.input, Direction::Mm2s);
  return node(hop.input.at, fmt::format("arbiter {}", *hop.arbiter));
}

void TilePicture::addStream(const Stream& stream, const std::string& label) {
  std::uint32_t from = port(stream.source, Direction::Mm2s);
  std::string unshownLabel = label;
  const auto goTo = [&](std::uint32_t to) {
    if (to == from) return;
    // A stretch that several streams share is drawn once, and a label waits until they part.
    if (stretches_.emplace(from, to).second) {
      picture_.edges.push_back(
          {from, to, std::exchange(unshownLabel, {}), Picture::Emphasis::Involved});
    }
    from = to;
  };
  for (const Hop& passed : stream.hops) goTo(hop(passed));
  goTo(port(stream.destination, Direction::S2mm));
}

void TilePicture::addWait(std::uint32_t from, std::uint32_t to, std::string label,
                          std::uint32_t step) {
  // A wait along a route takes the place of that stretch.
  std::erase_if(picture_.edges, [&](const Picture::Edge& edge) {
    return edge.from == from && edge.to == to && edge.emphasis != Picture::Emphasis::Fault;
  });
  picture_.edges.push_back({from, to, std::move(label), Picture::Emphasis::Fault, step});
}

void TilePicture::markFault(std::uint32_t node, std::string detail,
                            std::optional<std::uint32_t> step) {
  Picture::Node& marked = picture_.nodes[node];
  marked.detail = std::move(detail);
  marked.emphasis = Picture::Emphasis::Fault;
  marked.step = step;
}

}  // namespace causalcheck::aie
