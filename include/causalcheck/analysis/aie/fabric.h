#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// A port by coordinates, since a route may lead to a tile that the design does not name.
/// A shim's `DMA`, `NOC` and `PLIO` ports are those of its mux.
struct TilePort {
  Coord at;
  Port port;
  friend constexpr auto operator<=>(TilePort, TilePort) = default;
};

TilePort tilePortOf(const Design& design, Endpoint endpoint);
/// "(0, 2)", or the name of a tile that is not placed.
std::string describeTile(const Design& design, Coord at);
/// "DMA : 0 of tile (0, 2)".
std::string describe(const Design& design, TilePort port);

/// The passage through one switchbox. Shim muxes are not hops.
struct Hop {
  TilePort input;
  /// Set where the stream is packet-switched.
  std::optional<int> arbiter;
  /// The hop before it, which has a smaller index.
  std::optional<std::uint32_t> parent;
  /// The rule that matched, or the first connect.
  Span span;
};

/// Where one branch of a route stops.
struct RouteEnd {
  enum class Kind : std::uint8_t {
    /// `port` is an output that leaves the fabric: a receiver, or a shim's South port.
    Delivered,
    /// `port` is a compass output with no configured switchbox behind it.
    OpenOutput,
    /// `port` is an input that nothing connects.
    UnconnectedInput,
    /// `port` is an input with rules, none of which takes the id.
    NoRule,
    /// `port` is an input whose matching rule selects no output.
    NoOutput,
    /// `port` is an input with rules, but the data has no header, so its route depends on its
    /// value.
    NoHeader,
    /// `port` is an input that this branch has passed before.
    Loop,
    /// `port` is an input that another branch passes too, so all behind it gets the data twice.
    Rejoin,
  };
  Kind kind = Kind::Delivered;
  TilePort port;
  /// The last hop that the branch passed.
  std::optional<std::uint32_t> hop;
  /// No output on the way drops the packet's header, so it arrives as a word of data.
  bool keepsHeader = false;
  /// The connect, masterset, rule or rule list at which it stops.
  Span span;
};

/// The tree that data from one source takes, with one packet id or without a header.
/// Invariant: it has at least one end, and no input occurs in two hops.
struct Route {
  TilePort source;
  std::optional<int> id;
  std::vector<Hop> hops;
  std::vector<RouteEnd> ends;

  /// The hops from the source to `end`.
  std::vector<Hop> pathTo(const RouteEnd& end) const;
};

/// The neighbour's input that a compass output feeds.
TilePort inputBehind(TilePort output);

constexpr bool takes(const PacketRule& rule, int id) {
  return (id & rule.mask) == (rule.value & rule.mask);
}

/// True for the outputs that drop a packet's header unless told to keep it.
bool dropsHeaderByDefault(TilePort output);

/// The configured switchboxes and shim muxes of a design, which must outlive it.
class Fabric {
 public:
  explicit Fabric(const Design& design);

  /// False for a design that has not been routed.
  bool isConfigured() const { return !inputs_.empty(); }
  /// Whether something connects this source port.
  bool hasSource(TilePort source) const;
  /// Whether something drives this destination port.
  bool hasDestination(TilePort destination) const;
  /// Where data can enter: the configured inputs that no configured output feeds, by tile.
  std::vector<TilePort> entries() const;
  /// Follows connects, and at each port with rules the first that matches `id`.
  Route trace(TilePort source, std::optional<int> id) const;

 private:
  class Tracer;
  struct Input {
    std::vector<const Connection*> connections;
    const PacketRules* rules = nullptr;
    const Switchbox* switchbox = nullptr;
  };
  using MuxInputs = std::map<TilePort, std::vector<const Connection*>>;

  std::map<TilePort, Input> inputs_;
  MuxInputs muxInputs_;
  /// The inputs, of switchboxes, that an output of a neighbour or of a mux feeds.
  std::vector<TilePort> fed_;
  std::vector<TilePort> driven_;
  std::vector<Coord> configuredTiles_;
};

}  // namespace causalcheck::aie
