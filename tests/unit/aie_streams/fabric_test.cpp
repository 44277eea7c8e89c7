#include "causalcheck/analysis/aie/fabric.h"

#include <random>
#include <set>

#include "support/test.h"

namespace causalcheck::aie {
namespace {

constexpr std::array kSwitchedBundles{Bundle::Dma, Bundle::North, Bundle::South, Bundle::East,
                                      Bundle::West};

/// Four core tiles in a square, with connects, rules and mastersets at random.
Design randomSwitches(std::mt19937& random) {
  const auto below = [&random](unsigned count) { return static_cast<int>(random() % count); };
  const auto anyPort = [&] { return Port{kSwitchedBundles[random() % 5], below(2)}; };
  Design design{.device = findDevice("npu2")};
  for (const Coord at : {Coord{1, 2}, Coord{1, 3}, Coord{2, 2}, Coord{2, 3}}) {
    Switchbox box{.tile = tileAt(design, at, {})};
    for (int count = below(8); count > 0; --count) {
      box.masterSets.push_back({.destination = anyPort(), .amsels = {{below(2), below(2)}}});
    }
    for (const Bundle bundle : kSwitchedBundles) {
      for (const Port input : {Port{bundle, 0}, Port{bundle, 1}}) {
        const bool isCircuit = below(2) == 0;
        if (!isCircuit) box.packetRules.push_back({.source = input});
        for (int count = below(3); count > 0; --count) {
          if (isCircuit) {
            box.connections.push_back({.source = input, .destination = anyPort()});
          } else {
            box.packetRules.back().rules.push_back(
                {.mask = below(4), .value = below(4), .amsel = {below(2), below(2)}});
          }
        }
      }
    }
    design.switchboxes.push_back(std::move(box));
  }
  return design;
}

std::vector<Port> outputsFor(const Switchbox& box, Port input, int id) {
  std::vector<Port> outputs;
  for (const Connection& connection : box.connections) {
    if (connection.source == input) outputs.push_back(connection.destination);
  }
  for (const PacketRules& rules : box.packetRules) {
    for (const PacketRule& rule : rules.rules) {
      if (rules.source != input || ((id ^ rule.value) & rule.mask) != 0) continue;
      for (const MasterSet& set : box.masterSets) {
        if (set.amsels.front() == rule.amsel) outputs.push_back(set.destination);
      }
      break;
    }
  }
  return outputs;
}

/// Spreads the packet over the array until it reaches nothing new.
std::set<TilePort> flood(const Design& design, TilePort source, int id) {
  std::set<TilePort> inputs{source};
  std::set<TilePort> receivers;
  for (std::size_t known = 0; known != inputs.size();) {
    known = inputs.size();
    for (const TilePort input : std::set(inputs)) {
      for (const Switchbox& box : design.switchboxes) {
        if (design.tiles[box.tile].at != input.at) continue;
        for (const auto [bundle, number] : outputsFor(box, input.port, id)) {
          const auto [column, row] = input.at;
          if (bundle == Bundle::Dma) receivers.insert({input.at, {bundle, number}});
          if (bundle == Bundle::North) inputs.insert({{column, row + 1}, {Bundle::South, number}});
          if (bundle == Bundle::South) inputs.insert({{column, row - 1}, {Bundle::North, number}});
          if (bundle == Bundle::East) inputs.insert({{column + 1, row}, {Bundle::West, number}});
          if (bundle == Bundle::West) inputs.insert({{column - 1, row}, {Bundle::East, number}});
        }
      }
    }
  }
  return receivers;
}

TEST_CASE("tracing delivers where flooding does, on random switchboxes") {
  std::mt19937 random(3);
  std::set<RouteEnd::Kind> kindsSeen;
  for (int round = 0; round < 500; ++round) {
    const Design design = randomSwitches(random);
    const Fabric fabric(design);
    for (const TilePort source : fabric.entries()) {
      const int id = static_cast<int>(random() % 4);
      std::set<TilePort> delivered;
      for (const RouteEnd& end : fabric.trace(source, id).ends) {
        kindsSeen.insert(end.kind);
        if (end.kind == RouteEnd::Kind::Delivered) delivered.insert(end.port);
      }
      REQUIRE(delivered == flood(design, source, id));
    }
  }
  CHECK(kindsSeen.contains(RouteEnd::Kind::Loop));
  CHECK(kindsSeen.contains(RouteEnd::Kind::Rejoin));
}

}  // namespace
}  // namespace causalcheck::aie
