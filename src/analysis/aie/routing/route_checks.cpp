#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <tuple>

#include "analysis/aie/routing/requests.h"
#include "analysis/aie/routing/tile_picture.h"
#include "causalcheck/analysis/aie/routing.h"
#include "causalcheck/diag/rules/aie_routing.h"

namespace causalcheck::aie {
namespace {

using IdSet = std::bitset<kPacketIds>;

IdSet idsOf(const PacketRule& rule) {
  IdSet ids;
  for (int id = 0; id < kPacketIds; ++id) ids[static_cast<std::size_t>(id)] = takes(rule, id);
  return ids;
}

/// The ids under a packet flow's mask, or the one missing id of a circuit.
std::vector<std::optional<int>> idsOf(const Stream& flow) {
  if (!flow.id) return {std::nullopt};
  std::vector<std::optional<int>> ids;
  for (int id = 0; id < kPacketIds; ++id) {
    if (((id ^ *flow.id) & flow.mask) == 0) ids.emplace_back(id);
  }
  return ids;
}

const Rule& ruleForStop(RouteEnd::Kind kind) {
  if (kind == RouteEnd::Kind::NoRule) return kAiePacketUnmatched;
  if (kind == RouteEnd::Kind::Loop) return kAieRouteLoop;
  return kind == RouteEnd::Kind::Rejoin ? kAieFlowDuplicated : kAieDeadEnd;
}

class RouteChecker {
 public:
  explicit RouteChecker(const StreamAnalysis& analysis)
      : analysis_(analysis),
        design_(analysis.design()),
        fabric_(analysis.fabric()),
        requested_(requestedStreams(design_)) {
    for (const Stream& flow : flowsAwaitingRouter(design_, fabric_)) {
      for (const std::optional<int> id : idsOf(flow))
        awaited_.emplace(entryFor(fabric_, flow.source), id);
    }
    const auto addSender = [this](const Chain& chain) {
      const auto [tile, direction, number] = chain.channel;
      if (direction != Direction::Mm2s) return;
      programmed_.emplace(tilePortOf(design_, {tile, {Bundle::Dma, number}}), chain.span);
    };
    std::ranges::for_each(design_.chains, addSender);
    for (const Sequence& sequence : design_.sequences) {
      std::ranges::for_each(sequence.program.tasks, addSender);
    }
  }

  std::vector<Finding> run() && {
    for (const Switchbox& box : design_.switchboxes) {
      for (const PacketRules& rules : box.packetRules) findShadowedRules(box.tile, rules);
    }
    for (const auto& [key, wanted] : gatherTraffic())
      check(fabric_.trace(key.first, key.second), wanted);
    return std::move(findings_);
  }

 private:
  /// For each source and id that is declared or sent: the flows that declare it.
  using Traffic = std::map<std::pair<TilePort, std::optional<int>>, std::vector<const Stream*>>;
  struct Shadow {
    TilePort input;
    IdSet ids;
    std::size_t finding;
  };

  Traffic gatherTraffic() const {
    Traffic traffic;
    for (const Stream& stream : requested_) {
      for (const std::optional<int> id : idsOf(stream))
        traffic[{entryFor(fabric_, stream.source), id}].push_back(&stream);
    }
    std::vector<TilePort> senders = fabric_.entries();
    // A fragment that connects none of the programs says nothing about them.
    const auto isConnected = [this](const auto& sender) { return fabric_.hasSource(sender.first); };
    if (std::ranges::any_of(programmed_, isConnected)) {
      for (const auto& sender : programmed_) {
        if (!routerContinuesFrom(sender.first)) senders.push_back(sender.first);
      }
    }
    for (const TilePort source : senders) {
      for (const std::optional<int> id : analysis_.trafficFrom(source)) traffic[{source, id}];
    }
    for (const auto& key : awaited_) traffic.erase(key);
    return traffic;
  }

  void findShadowedRules(TileId tile, const PacketRules& rules) {
    const TilePort input = tilePortOf(design_, {tile, rules.source});
    IdSet taken;
    for (auto rule = rules.rules.begin(); rule != rules.rules.end(); ++rule) {
      const IdSet ids = idsOf(*rule);
      const bool isHidden = (ids & ~taken).none();
      IdSet earlierIds;
      taken |= ids;
      for (auto earlier = rules.rules.begin(); isHidden && earlier != rule; ++earlier) {
        const IdSet stolen = ids & idsOf(*earlier) & ~earlierIds;
        earlierIds |= idsOf(*earlier);
        if (stolen.none() || earlier->amsel == rule->amsel) continue;
        shadows_.push_back({input, ids, findings_.size()});
        findings_.push_back({
            .rule = &kAieRuleShadowed,
            .span = rule->span,
            .subjects = {describe(design_, input),
                         fmt::format("rule {}/{}", rule->value, rule->mask)},
            .message = fmt::format("the rule for id {} on {} never applies, because an earlier "
                                   "rule takes its packets",
                                   rule->value & rule->mask, describe(design_, input)),
            .label = "never reached",
            .notes = {{earlier->span, fmt::format("mask {} with value {} matches first",
                                                  earlier->mask, earlier->value)}},
        });
        break;
      }
    }
  }

  void check(const Route& route, const std::vector<const Stream*>& wanted) {
    std::vector<const Stream*> missing;
    for (const Stream* flow : wanted) {
      if (!reaches(route, flow->destination)) missing.push_back(flow);
    }
    bool isExplained = false;
    for (const RouteEnd& end : route.ends) {
      const bool isWanted = std::ranges::any_of(
          wanted, [&end](const Stream* flow) { return arrivesAt(end, flow->destination); });
      if (isWanted || isAcceptable(route, end, wanted)) continue;
      reportEnd(route, end, missing);
      isExplained = true;
    }
    findSecondDeliveries(route);
    if (isExplained) return;
    for (const Stream* flow : missing) {
      if (route.id || !anyIdReaches(route.source, flow->destination)) reportMissing(route, *flow);
    }
  }

  void findSecondDeliveries(const Route& route) {
    std::set<TilePort> receivers;
    for (RouteEnd end : route.ends) {
      if (end.kind != RouteEnd::Kind::Delivered || receivers.insert(end.port).second) continue;
      end.kind = RouteEnd::Kind::Rejoin;
      reportEnd(route, end, {});
    }
  }

  static bool reaches(const Route& route, TilePort destination) {
    const bool passes = isCompass(destination.port.bundle) &&
                        std::ranges::count(route.hops, inputBehind(destination), &Hop::input) > 0;
    return passes || std::ranges::any_of(route.ends, [destination](const RouteEnd& end) {
             return arrivesAt(end, destination);
           });
  }

  /// A circuit flow may feed packet switching, if the sender's own packets all find their way.
  bool anyIdReaches(TilePort source, TilePort destination) const {
    return std::ranges::any_of(analysis_.trafficFrom(source), [&](std::optional<int> id) {
      return id && reaches(fabric_.trace(source, id), destination);
    });
  }

  bool isAcceptable(const Route& route, const RouteEnd& end,
                    const std::vector<const Stream*>& wanted) const {
    switch (end.kind) {
      case RouteEnd::Kind::Delivered:
        // Beyond a flow that ends at a compass port, the switchboxes are the only statement.
        return std::ranges::all_of(wanted, [&](const Stream* flow) {
          return isCompass(flow->destination.port.bundle) && flow->destination.at.row > 0 &&
                 reaches(route, flow->destination);
        });
      // The sender may put the header in its data.
      case RouteEnd::Kind::NoHeader: return !route.id;
      case RouteEnd::Kind::OpenOutput: return routerContinuesFrom(inputBehind(end.port));
      case RouteEnd::Kind::UnconnectedInput: return routerContinuesFrom(end.port);
      default: return false;
    }
  }

  bool routerContinuesFrom(TilePort input) const {
    const auto first = awaited_.lower_bound({input, std::nullopt});
    return first != awaited_.end() && first->first == input;
  }

  std::vector<Step> stepsTo(const Route& route, const RouteEnd& end) const {
    std::vector<Step> steps;
    for (const Hop& hop : route.pathTo(end)) {
      const std::string how = hop.arbiter
                                  ? fmt::format("a rule hands it to arbiter {}", *hop.arbiter)
                                  : "is connected on";
      steps.push_back({"tile " + describeTile(design_, hop.input.at),
                       fmt::format("the data enters by {}, and {}", describe(hop.input.port), how),
                       hop.span});
    }
    steps.push_back(
        {"tile " + describeTile(design_, end.port.at), describeStop(design_, end), end.span});
    return steps;
  }

  void addWitness(Finding& finding, const Route& route, const RouteEnd& end) const {
    finding.witness = stepsTo(route, end);
    TilePicture picture(design_, "route");
    picture.addStream({.source = route.source, .destination = end.port, .hops = route.pathTo(end)},
                      route.id ? fmt::format("packet {}", *route.id) : "");
    picture.markFault(picture.port(end.port, Direction::S2mm), "ends here",
                      static_cast<std::uint32_t>(finding.witness.size() - 1));
    finding.picture = std::move(picture).finish();
  }

  /// The finding of a shadowed rule that this route should have taken.
  Finding* shadowOn(const Route& route) {
    for (const Shadow& shadow : shadows_) {
      const bool passes = std::ranges::count(route.hops, shadow.input, &Hop::input) > 0;
      if (passes && route.id && shadow.ids[static_cast<std::size_t>(*route.id)]) {
        return &findings_[shadow.finding];
      }
    }
    return nullptr;
  }

  /// Null if this cause has been reported, in which case it is counted.
  Finding* newFinding(const Rule& rule, TilePort place, std::optional<TilePort> source) {
    const auto [entry, isNew] = causes_.try_emplace({rule.id, place, source}, findings_.size());
    if (isNew) return &findings_.emplace_back(Finding{.rule = &rule});
    ++findings_[entry->second].count;
    return nullptr;
  }

  void reportEnd(const Route& route, const RouteEnd& end,
                 const std::vector<const Stream*>& missing) {
    if (!end.hop && end.kind == RouteEnd::Kind::UnconnectedInput && !missing.empty()) {
      for (const Stream* flow : missing) reportMissing(route, *flow);
      return;
    }
    const std::string traffic = describeTraffic(design_, route.source, route.id);
    const std::string receiver = describeEnd(design_, end.port, Direction::S2mm);
    const bool isDelivered = end.kind == RouteEnd::Kind::Delivered;
    Finding* finding = shadowOn(route);
    if (finding != nullptr && !finding->witness.empty()) return;
    if (finding == nullptr) {
      finding = newFinding(isDelivered ? kAieFlowMisrouted : ruleForStop(end.kind), end.port,
                           isDelivered ? std::optional(route.source) : std::nullopt);
      if (finding == nullptr) return;
      finding->span = end.span.known() ? end.span : programmed_[route.source];
      finding->subjects = {traffic, describe(design_, end.port)};
      finding->message =
          isDelivered
              ? fmt::format("{} is delivered to {}, which no flow asks for", traffic, receiver)
              : fmt::format("{} goes astray: {}", traffic, describeStop(design_, end));
    }
    addWitness(*finding, route, end);
    for (const Stream* flow : missing) {
      finding->notes.push_back(
          {flow->span, fmt::format("so {} never arrives", describe(design_, *flow))});
    }
  }

  void reportMissing(const Route& route, const Stream& flow) {
    Finding* finding = shadowOn(route);
    if (finding != nullptr) {
      finding->notes.push_back(
          {flow.span, fmt::format("so {} never arrives", describe(design_, flow))});
      return;
    }
    finding = newFinding(kAieFlowMissing, flow.destination, flow.source);
    if (finding == nullptr) return;
    finding->span = flow.span;
    finding->subjects = {describe(design_, flow)};
    finding->message = fmt::format("the switchboxes do not carry {}", describe(design_, flow));
    finding->label = route.hops.empty() ? "nothing connects its source" : "no branch leads there";
    addWitness(*finding, route, route.ends.front());
  }

  const StreamAnalysis& analysis_;
  const Design& design_;
  const Fabric& fabric_;
  std::vector<Stream> requested_;
  /// The sources and ids that the router has yet to carry.
  std::set<std::pair<TilePort, std::optional<int>>> awaited_;
  /// The sending channels that have a program, with the first.
  std::map<TilePort, Span> programmed_;
  std::vector<Shadow> shadows_;
  std::map<std::tuple<std::string_view, TilePort, std::optional<TilePort>>, std::size_t> causes_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Stream> flowsAwaitingRouter(const Design& design, const Fabric& fabric) {
  if (design.routingIsComplete) return {};
  std::vector<Stream> flows = requestedStreams(design);
  std::set<TilePort> servedByPackets;
  for (const Stream& flow : flows) {
    if (flow.id && fabric.hasSource(entryFor(fabric, flow.source)))
      servedByPackets.insert(flow.destination);
  }
  std::erase_if(flows, [&](const Stream& flow) {
    const TilePort entry = entryFor(fabric, flow.source);
    const bool hasEnd = fabric.hasDestination(flow.destination);
    // Packets may share either port with flows that are routed.
    if (!fabric.hasSource(entry))
      return hasEnd && !(flow.id && servedByPackets.contains(flow.destination));
    if (hasEnd || !flow.id) return true;
    return std::ranges::any_of(idsOf(flow), [&](std::optional<int> id) {
      const Route route = fabric.trace(entry, id);
      const RouteEnd& end = route.ends.front();
      return end.kind != RouteEnd::Kind::NoRule || end.port.at != entry.at;
    });
  });
  return flows;
}

std::vector<Finding> checkRoutes(const StreamAnalysis& analysis) {
  return RouteChecker(analysis).run();
}

std::string describeStop(const Design& design, const RouteEnd& end) {
  const std::string port = describe(design, end.port);
  switch (end.kind) {
    case RouteEnd::Kind::Delivered:
      return "it is delivered to " + describeEnd(design, end.port, Direction::S2mm);
    case RouteEnd::Kind::OpenOutput:
      return fmt::format("it leaves by {}, where no switchbox takes it", port);
    case RouteEnd::Kind::UnconnectedInput:
      return fmt::format("nothing connects the input {}", port);
    case RouteEnd::Kind::NoRule: return fmt::format("no rule of {} takes its id", port);
    case RouteEnd::Kind::NoOutput:
      return fmt::format("its rule on {} selects an amsel that no masterset lists", port);
    case RouteEnd::Kind::NoHeader:
      return fmt::format("it has no header when it reaches the packet rules of {}", port);
    case RouteEnd::Kind::Loop: return fmt::format("it comes back to {}", port);
    case RouteEnd::Kind::Rejoin: break;
  }
  return fmt::format("two copies of it reach {}", port);
}

}  // namespace causalcheck::aie
