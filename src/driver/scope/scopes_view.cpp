#include "driver/scope/scopes_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "causalcheck/analysis/gpu/scope/active_sets.h"
#include "causalcheck/analysis/gpu/scope/check.h"
#include "causalcheck/analysis/gpu/scope/tvm.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/support/text.h"

namespace causalcheck::driver {
namespace {

using namespace gpu::scope;
using gpu::Group;
using report::JsonWriter;
using Flow = JsonWriter::Flow;

constexpr std::size_t kListedRegions = 4;
constexpr std::size_t kWidestLabel = 40;

std::string_view scopeName(Group scope) { return kScopeNames[static_cast<std::size_t>(scope)]; }

/// What is printed of one list of statements.
struct BlockView {
  const ActiveSet* set = nullptr;
  /// Nothing if it grows with a grid of unknown size.
  std::optional<std::uint64_t> size;
  std::vector<gpu::Run> threads;
  std::optional<Box> box;
  std::optional<Split> split;
  std::string text;
};

std::string axisText(const BoxAxis& axis) {
  const Range& range = axis.range;
  const bool isFlat = axis.name == kFlatCtaAxis;
  const std::string_view name = !isFlat                           ? axis.name
                                : range.extent > 1 || axis.isOpen ? "CTAs"
                                                                  : "CTA";
  if (range.extent == 1 && !axis.isOpen) return fmt::format("{} {}", name, range.offset);
  const std::string end = axis.isOpen ? " on" : fmt::format("-{}", range.last());
  return fmt::format("{} {}{}{}", name, range.offset, end,
                     range.stride == 1 ? "" : fmt::format(" in steps of {}", range.stride));
}

/// Names only the axes that are narrowed, so it is empty for the whole launch.
std::string ctaText(const Box& box, const Launch& launch) {
  std::string text;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (box[axis].range.extent == launch.axes[axis].extent) continue;
    text += (text.empty() ? "" : ", ") + axisText(box[axis]);
  }
  return text;
}

std::string ctasText(std::span<const ActiveSet::Part> parts, const Launch& launch) {
  if (const auto [box, isFull] = ctaBoxOf(parts, launch); isFull) return ctaText(box, launch);
  std::vector<std::string> regions;
  regions.reserve(kListedRegions + 1);
  for (std::size_t at = 0; at < std::min(parts.size(), kListedRegions); ++at) {
    regions.push_back(ctaText(ctaBoxOf(parts.subspan(at, 1), launch).first, launch));
  }
  if (parts.size() > kListedRegions)
    regions.push_back(fmt::format("{} more", parts.size() - kListedRegions));
  return listed(regions);
}

/// Counts the lanes, where the election decides which they are.
std::string electedText(const gpu::ThreadSet& threads) {
  std::map<std::uint32_t, std::vector<gpu::Run>> warpsByLanes;
  for (std::uint32_t warp = 0; warp < threads.warps().size(); ++warp) {
    if (const LaneMask lanes = threads.lanesOf(warp))
      gpu::extendRuns(warpsByLanes[laneCount(lanes)], warp);
  }
  std::vector<std::string> groups;
  groups.reserve(warpsByLanes.size());
  for (const auto& [lanes, warps] : warpsByLanes) {
    groups.push_back(gpu::describeRuns("warp", warps) +
                     (lanes == kLanesPerWarp ? ""
                      : lanes == 1           ? ", the elected lane"
                                   : fmt::format(", {} lanes chosen by election", lanes)));
  }
  return listed(groups);
}

std::string setText(const ActiveSet& set, const Launch& launch) {
  if (set.empty()) return "no thread";
  std::vector<std::vector<ActiveSet::Part>> alike;
  std::map<std::vector<gpu::Run>, std::size_t> groupOf;
  for (const ActiveSet::Part& part : set.parts) {
    const auto [group, isNew] = groupOf.try_emplace(part.threads.runs(), alike.size());
    if (isNew) alike.emplace_back();
    alike[group->second].push_back(part);
  }
  std::string text;
  for (const std::vector<ActiveSet::Part>& parts : alike) {
    const gpu::ThreadSet& threads = parts.front().threads;
    const std::string ctas = ctasText(parts, launch);
    text += text.empty() ? "" : "; ";
    text += set.dependsOnElection ? electedText(threads) : gpu::describeThreads(threads.warps());
    text += ctas.empty() ? "" : " in " + ctas;
  }
  return text;
}

BlockView viewOf(const ActiveSet& set, const Launch& launch, Group scope) {
  BlockView view{&set, set.size(), set.threads().runs(), boxOf(set, launch)};
  if (view.box) view.split = splitOf(*view.box, scope);
  if (!set.empty() && ctaBoxOf(set.parts, launch).first.front().isOpen) view.size.reset();
  view.text = setText(set, launch);
  return view;
}

void writeBox(JsonWriter& json, std::string_view key, const Box* box) {
  json.key(key);
  if (box == nullptr) {
    json.null();
    return;
  }
  json.beginObject(Flow::Inline);
  for (const auto& [name, range, isOpen, isElected] : *box) {
    json.key(name).beginArray(Flow::Inline);
    json.value(isOpen ? std::nullopt : std::optional(range.extent));
    if (isElected) {
      json.value("elect");
    } else {
      json.value(range.offset);
    }
    if (range.stride != 1) json.value(range.stride);
    json.end();
  }
  json.end();
}

void writeRuns(JsonWriter& json, std::span<const gpu::Run> runs) {
  json.key("threads").beginArray(Flow::Inline);
  for (const auto& [first, end] : runs) json.beginArray(Flow::Inline).value(first).value(end).end();
  json.end();
}

class ScopesPrinter {
 public:
  explicit ScopesPrinter(const Design& design)
      : design_(design),
        sets_(findActiveSets(design)),
        refusals_(findTvmRefusals(design)),
        views_(sets_.blocks.size()) {
    for (std::size_t number = 0; number < design.statements.size(); ++number) {
      const std::uint32_t block = sets_.blockOf[number];
      if (views_[block].set != nullptr) continue;
      views_[block] = viewOf(sets_.blocks[block], design.launch, design.statements[number].scope);
    }
  }

  std::string json() const {
    std::string out;
    JsonWriter json(out);
    json.beginObject().key("points").beginArray();
    for (std::uint32_t number = 0; number < design_.statements.size(); ++number)
      writePoint(json, number);
    json.end().end();
    return out;
  }

  std::string text() const {
    const std::vector<Statement>& statements = design_.statements;
    std::vector<std::size_t> depths;
    std::vector<std::string> labels;
    std::size_t width = 0;
    for (const Statement& statement : statements) {
      depths.push_back(statement.parent ? depths[*statement.parent] + 1 : 0);
      labels.push_back(std::string(2 * depths.back(), ' ') + labelOf(statement));
      width = std::max(width, std::min(labels.back().size(), kWidestLabel));
    }
    std::string out;
    for (std::uint32_t number = 0; number < statements.size(); ++number) {
      const Statement& statement = statements[number];
      const std::string indent(2 * depths[number], ' ');
      if (statement.parent && statements[*statement.parent].elseBegin == number) {
        out += indent.substr(2) + "else\n";
      }
      out += fmt::format("{:{}}  {}\n", labels[number], width, summaryOf(number));
      for (const TvmRefusal& refusal : refusalsAt(number)) {
        out += fmt::format("{}  note: {}\n", indent, printable(refusal.message));
      }
    }
    return out;
  }

 private:
  std::span<const TvmRefusal> refusalsAt(std::uint32_t number) const {
    return std::ranges::equal_range(refusals_, number, {}, &TvmRefusal::statement);
  }

  static std::string labelOf(const Statement& statement) {
    std::string what(statement.word);
    if (statement.op == Op::Scope) what = fmt::format("{} scope", scopeName(statement.group));
    if (statement.op == Op::Loop) what = fmt::format("loop of {}", statement.trips);
    return fmt::format("{}: {}", printable(statement.id), what);
  }

  static std::string boxText(const Box& box) {
    std::string text;
    for (const BoxAxis& axis : box) {
      text += (text.empty() ? "" : ", ") + (axis.isElected ? "the elected lane" : axisText(axis));
    }
    return text.empty() ? "one" : text;
  }

  std::string summaryOf(std::uint32_t number) const {
    const BlockView& view = views_[sets_.blockOf[number]];
    std::string text = view.text;
    if (view.size.value_or(0) != 0) text += fmt::format(" ({})", counted(*view.size, "thread"));
    const Group scope = design_.statements[number].scope;
    if (scope == Group::Thread) return text;
    text += fmt::format("; {} scope", scopeName(scope));
    if (!view.split) return text;
    return fmt::format("{}: {}, each with {}", text, boxText(view.split->inter),
                       boxText(view.split->intra));
  }

  void writePoint(JsonWriter& json, std::uint32_t number) const {
    const Statement& statement = design_.statements[number];
    const BlockView& view = views_[sets_.blockOf[number]];
    json.beginObject(Flow::Inline).member("id", statement.id).member("size", view.size);
    writeRuns(json, view.threads);
    json.member("scope", scopeName(statement.scope));
    writeBox(json, "active", view.box ? &*view.box : nullptr);
    writeBox(json, "inter", view.split ? &view.split->inter : nullptr);
    writeBox(json, "intra", view.split ? &view.split->intra : nullptr);
    json.member("text", view.text);
    if (view.set->dependsOnElection) json.member("elected", true);
    if (!view.box) {
      json.key("parts").beginArray(Flow::Inline);
      for (const ActiveSet::Part& part : view.set->parts) {
        const Box ctas = ctaBoxOf({&part, 1}, design_.launch).first;
        writeBox(json.beginObject(Flow::Inline), "ctas", &ctas);
        writeRuns(json, part.threads.runs());
        json.end();
      }
      json.end();
    }
    if (!refusalsAt(number).empty()) {
      json.key("tvm").beginArray(Flow::Inline);
      for (const TvmRefusal& refusal : refusalsAt(number)) {
        json.beginObject(Flow::Inline)
            .member("reason", refusal.reason)
            .member("message", refusal.message)
            .end();
      }
      json.end();
    }
    json.end();
  }

  const Design& design_;
  ActiveSets sets_;
  std::vector<TvmRefusal> refusals_;
  std::vector<BlockView> views_;
};

}  // namespace

ViewResult showScopes(const Design& design, ViewFormat format) {
  if (std::vector<Finding> faults = findLaunchFaults(design); !faults.empty()) {
    return {format == ViewFormat::Json ? "{\"points\": []}\n" : "", std::move(faults)};
  }
  const ScopesPrinter printer(design);
  return {format == ViewFormat::Json ? printer.json() : printer.text(),
          findDeclarationFaults(design)};
}

}  // namespace causalcheck::driver
