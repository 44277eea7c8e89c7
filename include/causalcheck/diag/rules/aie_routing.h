#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kAieIllegalConnection{
    .id = "aie-illegal-connection",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A switchbox or shim mux is told to join ports that it lacks or cannot join.",
    .explanation =
        "Each kind of tile has a fixed set of ports, and its switch is not a full crossbar. For "
        "example, data that passes through a mem tile keeps its port number, and a shim's MM2S 0 "
        "can only enter the array at South : 3.",
    .help = "Use ports that the tile can join, or let the router choose them.",
};

inline constexpr Rule kAiePortConflict{
    .id = "aie-port-conflict",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "One port or switchbox is configured twice, in ways that exclude each other.",
    .explanation =
        "An output has one driver, either a connect or a masterset. An input is either "
        "circuit-switched or has one list of packet rules. The later setting would overwrite the "
        "earlier one.",
    .help = "Move one of the two to another port, or use packet switching to share the port.",
};

inline constexpr Rule kAieArbiterMismatch{
    .id = "aie-arbiter-mismatch",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A masterset ties one output to two arbiters.",
    .explanation =
        "An output port listens to a single arbiter, under any of that arbiter's master selects.",
    .help = "Give all amsels of the masterset the same arbiter.",
};

inline constexpr Rule kAieSwitchLimit{
    .id = "aie-switch-limit",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "Packet switching needs more rules, arbiters or id bits than the hardware has.",
    .explanation =
        "A switchbox has 6 arbiters with 4 master selects each, an input has 4 rule slots, and a "
        "packet id has 5 bits.",
    .help = "Cover several ids with one masked rule, or spread the packets over more ports.",
};

inline constexpr Rule kAieInvalidFlow{
    .id = "aie-invalid-flow",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A flow asks for something that no routing can give.",
    .explanation =
        "A flow must start and end at ports that its tiles have. A packet flow needs a source, a "
        "destination and an id from 0 to 31. A circuit cannot share its destination.",
    .help = "Correct the flow's ports, or use packet flows where senders share a receiver.",
};

inline constexpr Rule kAieFlowMissing{
    .id = "aie-flow-missing",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "The switchboxes do not carry a declared flow.",
    .explanation =
        "Every source of a flow must reach every destination. A receiver that is left out waits "
        "for ever, and a sender that is left out stalls on its first words.",
    .help = "Add the missing route, or check that the routing belongs to this design.",
};

inline constexpr Rule kAieFlowMisrouted{
    .id = "aie-flow-misrouted",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "The data of a declared flow is delivered to a port that no flow names for it.",
    .explanation =
        "The wrong receiver takes the data as its own, or does not take it and so stalls every "
        "branch of the stream.",
    .help = "Correct the connect, rule or masterset at which the route goes astray.",
};

inline constexpr Rule kAieFlowDuplicated{
    .id = "aie-flow-duplicated",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "Two branches of one stream meet again, so its data arrives twice.",
    .explanation =
        "The branches of a stream move in lockstep, and an arbiter serves one packet at a time. A "
        "short packet is delivered twice, and a long one waits for itself.",
    .help = "Remove one of the two branches.",
};

inline constexpr Rule kAieRuleShadowed{
    .id = "aie-rule-shadowed",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "A packet rule never applies, because earlier rules take all its ids elsewhere.",
    .explanation = "A port tries its rules in the order written, and the first that matches wins.",
    .help = "Put the narrow rule before the wide one, or narrow the wide rule's mask.",
};

inline constexpr Rule kAiePacketUnmatched{
    .id = "aie-packet-unmatched",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "A packet reaches a port where no rule takes its id.",
    .explanation =
        "The packet is not delivered. Whether the switch drops it or stalls is not documented.",
    .help = "Add a rule for the id, or correct the id in the sender's descriptor.",
};

inline constexpr Rule kAieDeadEnd{
    .id = "aie-dead-end",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "Data that is sent or declared enters a route that leads nowhere.",
    .explanation =
        "A stream has back-pressure, so one branch that nothing takes stops the sender and all its "
        "other branches. An unfinished route that no data enters is not reported.",
    .help = "Continue the route to a receiver, or remove the branch.",
};

inline constexpr Rule kAieRouteLoop{
    .id = "aie-route-loop",
    .severity = Severity::Error,
    .property = Property::Routed,
    .summary = "Data that is sent or declared comes back to a port that it has passed.",
    .explanation = "The packet circles for ever, or waits for an arbiter that it holds itself.",
    .help = "Change the rule that sends the packet back.",
};

inline constexpr Rule kAieHoldCycle{
    .id = "aie-hold-cycle",
    .severity = Severity::Warning,
    .property = Property::DeadlockFree,
    .summary = "Packets may hold arbiters or wires while they wait for each other.",
    .explanation =
        "A packet holds each arbiter on its route until its last word has passed. If it stalls at "
        "a "
        "full receiver, and draining that receiver needs another packet that uses the same arbiter "
        "or wire, neither moves again. This rule looks at who may wait on whom and ignores the "
        "order of events, so its findings are possible, not proved.",
    .help =
        "Route the packets over different arbiters and wires, or give the receiver room for all "
        "that it is sent.",
};

inline constexpr std::array kAieRoutingRules{
    &kAieIllegalConnection, &kAiePortConflict,    &kAieArbiterMismatch, &kAieSwitchLimit,
    &kAieInvalidFlow,       &kAieFlowMissing,     &kAieFlowMisrouted,   &kAieFlowDuplicated,
    &kAieRuleShadowed,      &kAiePacketUnmatched, &kAieDeadEnd,         &kAieRouteLoop,
    &kAieHoldCycle,
};

}  // namespace causalcheck
