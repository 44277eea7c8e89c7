#include "causalcheck/analysis/aie/fabric.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::aie {
namespace {

bool isMuxSource(TilePort source) {
  const Bundle bundle = source.port.bundle;
  return source.at.row == 0 &&
         (bundle == Bundle::Dma || bundle == Bundle::Noc || bundle == Bundle::Plio);
}

}  // namespace

TilePort tilePortOf(const Design& design, Endpoint endpoint) {
  return {design.tiles[endpoint.tile].at, endpoint.port};
}

TilePort inputBehind(TilePort output) {
  return {neighbour(output.at, output.port.bundle),
          {opposite(output.port.bundle), output.port.number}};
}

std::string describeTile(const Design& design, Coord at) {
  const std::optional<TileId> tile = at.column < 0 ? findTile(design, at) : std::nullopt;
  return tile ? describe(design, *tile) : describe(at);
}

std::string describe(const Design& design, TilePort port) {
  return fmt::format("{} of tile {}", describe(port.port), describeTile(design, port.at));
}

bool dropsHeaderByDefault(TilePort output) {
  return output.port.bundle == Bundle::Dma ||
         (output.at.row == 0 && output.port.bundle == Bundle::South);
}

std::vector<Hop> Route::pathTo(const RouteEnd& end) const {
  std::vector<Hop> path;
  for (std::optional<std::uint32_t> at = end.hop; at; at = hops[*at].parent) {
    path.push_back(hops[*at]);
  }
  std::ranges::reverse(path);
  return path;
}

/// Builds one route breadth first.
class Fabric::Tracer {
 public:
  Tracer(const Fabric& fabric, TilePort source, std::optional<int> id)
      : fabric_(fabric), route_{.source = source, .id = id} {}

  Route run() && {
    const Branch start{.port = route_.source, .hasHeader = route_.id.has_value()};
    if (!isMuxSource(start.port) || !passMux(start.port, start)) pending_.push_back(start);
    // Entering an input appends to the list.
    for (std::size_t next = 0; next != pending_.size();) enter(pending_[next++]);
    return std::move(route_);
  }

 private:
  struct Branch {
    TilePort port;
    std::optional<std::uint32_t> hop;
    bool hasHeader = false;
    Span span;
  };

  void stop(RouteEnd::Kind kind, const Branch& branch) {
    route_.ends.push_back({kind, branch.port, branch.hop, branch.hasHeader, branch.span});
  }

  /// False if the mux does not take this input.
  bool passMux(TilePort input, const Branch& branch) {
    const auto found = fabric_.muxInputs_.find(input);
    if (found == fabric_.muxInputs_.end()) return false;
    for (const Connection* connection : found->second) {
      Branch next{
          {input.at, connection->destination}, branch.hop, branch.hasHeader, connection->span};
      if (next.port.port.bundle == Bundle::North) {
        next.port.port.bundle = Bundle::South;
        pending_.push_back(next);
      } else {
        stop(RouteEnd::Kind::Delivered, next);
      }
    }
    return true;
  }

  void leave(Branch branch) {
    const auto [at, output] = branch.port;
    if (at.row == 0 && output.bundle == Bundle::South) {
      if (!passMux({at, {Bundle::North, output.number}}, branch)) {
        stop(RouteEnd::Kind::Delivered, branch);
      }
    } else if (!isCompass(output.bundle)) {
      stop(RouteEnd::Kind::Delivered, branch);
    } else if (std::ranges::binary_search(fabric_.configuredTiles_, neighbour(at, output.bundle))) {
      branch.port = inputBehind(branch.port);
      pending_.push_back(branch);
    } else {
      stop(RouteEnd::Kind::OpenOutput, branch);
    }
  }

  void enter(Branch branch) {
    const auto found = fabric_.inputs_.find(branch.port);
    if (found == fabric_.inputs_.end()) return stop(RouteEnd::Kind::UnconnectedInput, branch);
    if (std::ranges::find(route_.hops, branch.port, &Hop::input) != route_.hops.end()) {
      const std::vector<Hop> path = route_.pathTo({.hop = branch.hop});
      const bool loops = std::ranges::find(path, branch.port, &Hop::input) != path.end();
      return stop(loops ? RouteEnd::Kind::Loop : RouteEnd::Kind::Rejoin, branch);
    }
    const Input& input = found->second;
    if (input.connections.empty()) return switchPacket(input, branch);
    const std::uint32_t hop = addHop(branch, std::nullopt, input.connections.front()->span);
    for (const Connection* connection : input.connections) {
      leave({{branch.port.at, connection->destination}, hop, branch.hasHeader, connection->span});
    }
  }

  void switchPacket(const Input& input, Branch branch) {
    branch.span = input.rules->span;
    if (!branch.hasHeader) return stop(RouteEnd::Kind::NoHeader, branch);
    const auto rule = std::ranges::find_if(input.rules->rules, [this](const PacketRule& candidate) {
      return takes(candidate, *route_.id);
    });
    if (rule == input.rules->rules.end()) return stop(RouteEnd::Kind::NoRule, branch);

    std::optional<std::uint32_t> hop;
    for (const MasterSet& set : input.switchbox->masterSets) {
      if (std::ranges::find(set.amsels, rule->amsel) == set.amsels.end()) continue;
      if (!hop) hop = addHop(branch, rule->amsel.arbiter, rule->span);
      const TilePort output{branch.port.at, set.destination};
      leave({output, hop, set.keepHeader.value_or(!dropsHeaderByDefault(output)), set.span});
    }
    branch.span = rule->span;
    if (!hop) stop(RouteEnd::Kind::NoOutput, branch);
  }

  std::uint32_t addHop(const Branch& branch, std::optional<int> arbiter, Span span) {
    route_.hops.push_back({branch.port, arbiter, branch.hop, span});
    return static_cast<std::uint32_t>(route_.hops.size() - 1);
  }

  const Fabric& fabric_;
  Route route_;
  std::vector<Branch> pending_;
};

Fabric::Fabric(const Design& design) {
  const auto addOutput = [this](Coord at, Port output) {
    driven_.push_back({at, output});
    if (isCompass(output.bundle)) fed_.push_back(inputBehind({at, output}));
  };
  for (const Switchbox& box : design.switchboxes) {
    const Coord at = design.tiles[box.tile].at;
    configuredTiles_.push_back(at);
    for (const Connection& connection : box.connections) {
      inputs_[{at, connection.source}].connections.push_back(&connection);
      addOutput(at, connection.destination);
    }
    for (const PacketRules& rules : box.packetRules) {
      Input& input = inputs_[{at, rules.source}];
      if (input.rules != nullptr) continue;
      input.rules = &rules;
      input.switchbox = &box;
    }
    for (const MasterSet& set : box.masterSets) addOutput(at, set.destination);
  }
  for (const ShimMux& mux : design.shimMuxes) {
    const Coord at = design.tiles[mux.tile].at;
    for (const Connection& connection : mux.connections) {
      muxInputs_[{at, connection.source}].push_back(&connection);
      if (connection.destination.bundle == Bundle::North) {
        fed_.push_back({at, {Bundle::South, connection.destination.number}});
      } else {
        driven_.push_back({at, connection.destination});
      }
    }
  }
  std::ranges::sort(fed_);
  std::ranges::sort(driven_);
  std::ranges::sort(configuredTiles_);
}

bool Fabric::hasSource(TilePort source) const {
  return inputs_.contains(source) || (isMuxSource(source) && muxInputs_.contains(source));
}

bool Fabric::hasDestination(TilePort destination) const {
  return std::ranges::binary_search(driven_, destination);
}

std::vector<TilePort> Fabric::entries() const {
  std::vector<TilePort> ports;
  for (const auto& entry : muxInputs_) {
    if (isMuxSource(entry.first)) ports.push_back(entry.first);
  }
  for (const auto& entry : inputs_) {
    if (!std::ranges::binary_search(fed_, entry.first)) ports.push_back(entry.first);
  }
  std::ranges::sort(ports);
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
  return ports;
}

Route Fabric::trace(TilePort source, std::optional<int> id) const {
  return Tracer(*this, source, id).run();
}

}  // namespace causalcheck::aie
