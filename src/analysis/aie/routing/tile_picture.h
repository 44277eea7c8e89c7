#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "causalcheck/analysis/aie/streams.h"

namespace causalcheck::aie {

/// Draws routes and waits on the tile array. Asking for a node twice gives the same one.
class TilePicture {
 public:
  /// The empty array of the design's device.
  static Picture blank(const Design& design, std::string title);

  TilePicture(const Design& design, std::string title)
      : picture_(blank(design, std::move(title))) {}

  std::uint32_t node(Coord at, const std::string& label);
  std::uint32_t port(TilePort port, Direction direction);
  /// The hop's arbiter, or its input where it is circuit-switched.
  std::uint32_t hop(const Hop& hop);

  void addStream(const Stream& stream, const std::string& label);
  void addWait(std::uint32_t from, std::uint32_t to, std::string label, std::uint32_t step);
  void markFault(std::uint32_t node, std::string detail, std::optional<std::uint32_t> step);

  std::shared_ptr<const Picture> finish() && {
    return std::make_shared<Picture>(std::move(picture_));
  }

 private:
  Picture picture_;
  std::map<std::pair<Coord, std::string>, std::uint32_t> nodes_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> stretches_;
};

}  // namespace causalcheck::aie
