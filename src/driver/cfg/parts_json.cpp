#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

/// The parts with an entry for every block stand on one line each, as programs read them.
constexpr auto kOneLine = report::JsonWriter::Flow::Inline;

template <class ParentOf>
void writeParents(const cfg::Function& function, ParentOf parentOf, report::JsonWriter& json) {
  json.beginObject(kOneLine);
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    json.key(function.nameOf(block));
    if (const std::optional<cfg::Node> parent = parentOf(block)) {
      json.value(function.nameOf(*parent));
    } else {
      json.null();
    }
  }
  json.end();
}

void writeIdom(const cfg::Function& function, report::JsonWriter& json) {
  const std::vector<cfg::Node> idom = graph::immediateDominators(function.graph, function.entry);
  const auto parentOf = [&](cfg::Node block) {
    return idom[block] == graph::kNoNode ? std::nullopt : std::optional(idom[block]);
  };
  writeParents(function, parentOf, json);
}

void writeSets(const cfg::Function& function, const graph::Digraph& sets,
               report::JsonWriter& json) {
  json.beginObject(kOneLine);
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    writeBlockNames(function, sets.successors(block), json.key(function.nameOf(block)));
  }
  json.end();
}

void writeLoops(CfgFacts& facts, report::JsonWriter& json) {
  const cfg::Function& function = facts.function();
  const graph::Digraph members = facts.loopMembers();
  json.beginArray();
  for (const cfg::Node header : facts.loopHeaders()) {
    const std::optional<cfg::Node> parent = facts.loops().enclosing(header);
    json.beginObject(kOneLine).member("header", function.nameOf(header));
    json.member("parent", parent ? std::optional(function.nameOf(*parent)) : std::nullopt);
    json.key("blocks").beginArray().value(function.nameOf(header));
    for (const cfg::Node block : members.successors(header)) {
      if (!facts.loops().isHeader(block)) json.value(function.nameOf(block));
    }
    json.end().end();
  }
  json.end();
}

void writeIrreducible(CfgFacts& facts, report::JsonWriter& json) {
  json.beginArray();
  for (const graph::IrreducibleRegion& region : facts.irreducibleRegions()) {
    writeBlockNames(facts.function(), region.entries, json.beginObject(kOneLine).key("entries"));
    writeBlockNames(facts.function(), region.nodes, json.key("blocks"));
    json.end();
  }
  json.end();
}

}  // namespace

void writeBlockNames(const cfg::Function& function, std::span<const cfg::Node> blocks,
                     report::JsonWriter& json) {
  json.beginArray(kOneLine);
  for (const cfg::Node block : blocks) json.value(function.nameOf(block));
  json.end();
}

void writePartAsJson(CfgFacts& facts, CfgPart part, report::JsonWriter& json) {
  const cfg::Function& function = facts.function();
  const auto ipdomOf = [&](cfg::Node block) { return facts.postDominators().immediate(block); };
  json.key(keyOf(part));
  switch (part) {
    case CfgPart::Idom: writeIdom(function, json); break;
    case CfgPart::Ipdom: writeParents(function, ipdomOf, json); break;
    case CfgPart::Frontier:
    case CfgPart::ControlDependence: writeSets(function, facts.relation(part), json); break;
    case CfgPart::LoopHeaders: writeBlockNames(function, facts.loopHeaders(), json); break;
    case CfgPart::Loops: writeLoops(facts, json); break;
    case CfgPart::Irreducible: writeIrreducible(facts, json); break;
  }
}

}  // namespace causalcheck::driver
