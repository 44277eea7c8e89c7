#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "causalcheck/analysis/timeline/explain.h"
#include "causalcheck/report/dot.h"
#include "causalcheck/support/text.h"
#include "driver/timeline/views.h"

namespace causalcheck::driver {
namespace {

using timeline::Link;
using timeline::OpId;

class WhyView {
 public:
  WhyView(timeline::Ordering& ordering, timeline::Axes::Basis basis, OpId first, OpId second)
      : precedence_(ordering.precedence()),
        design_(ordering.timeline()),
        axes_(design_, basis),
        ends_{{{first}, {second}}} {
    findFrontiers(ordering);
    if (!runs(first) || !runs(second)) {
      relation_ = {"never-runs", "cannot be compared with"};
    } else if (auto forward = chainBetween(precedence_, first, second)) {
      relation_ = precedence_.eventOf(first) == precedence_.eventOf(second)
                      ? Relation{"equal", "is the same piece of work as"}
                      : Relation{"before", "is before"};
      chain_ = std::move(*forward);
    } else if (auto backward = chainBetween(precedence_, second, first)) {
      relation_ = {"after", "is after"};
      chain_ = std::move(*backward);
    }
  }

  std::string text() const {
    std::string out = printable(headline()) + '\n';
    for (std::size_t step = 0; step < chain_.size(); ++step) {
      out +=
          fmt::format("  {}. {}\n", step + 1, printable(describeLink(precedence_, chain_[step])));
    }
    out += '\n';
    for (const End& end : ends_) {
      out += printable(
          fmt::format("{} on {}: {}", nameOf(end.op), design_.queueOf(end.op).name, detailOf(end)));
      out += '\n';
    }
    return out;
  }

  std::string json() const {
    constexpr auto kInline = report::JsonWriter::Flow::Inline;
    constexpr std::array kLinkNames{"queue", "rounds", "wait", "collective"};
    std::string out;
    report::JsonWriter json(out);
    json.beginObject().member("relation", relation_.word).key("ops").beginArray();
    for (const End& end : ends_) {
      json.beginObject(kInline).member("id", nameOf(end.op));
      if (end.frontier || !runs(end.op)) {
        writeFrontier(json.key("frontier"), axes_, end.frontier ? &*end.frontier : nullptr);
      }
      json.end();
    }
    json.end().key("chain").beginArray();
    for (const Link& link : chain_) {
      json.beginObject(kInline).member("from", nameOf(link.from)).member("to", nameOf(link.to));
      json.member("by", kLinkNames.at(static_cast<std::size_t>(link.kind)));
      if (link.kind == Link::Kind::Wait) {
        const timeline::Timepoint& wait = design_.waits[link.wait];
        json.member("semaphore", design_.semaphores[wait.semaphore].name)
            .member("value", wait.value);
      }
      json.end();
    }
    json.end().end();
    return out;
  }

  std::string dot() const {
    timeline::Sketch sketch(precedence_, headline());
    for (const End& end : ends_) {
      sketch.node(end.op, Picture::Emphasis::Involved).detail = detailOf(end);
      if (chain_.empty()) sketch.addNeighbours(end.op);
    }
    for (const Link& link : chain_) {
      sketch.node(link.to, Picture::Emphasis::Normal);
      sketch.arrow(link, Picture::Emphasis::Involved);
    }
    std::string out;
    report::writeDot(sketch.finish(), out);
    return out;
  }

 private:
  struct Relation {
    std::string_view word;
    std::string_view phrase;
  };
  struct End {
    OpId op;
    std::optional<causal::Frontier> frontier;
  };

  bool runs(OpId op) const { return precedence_.runs(precedence_.eventOf(op)); }
  std::string_view nameOf(OpId op) const { return design_.ops[op].name; }

  /// The relation does not rest on the frontiers, so it is given also where they are too large.
  void findFrontiers(timeline::Ordering& ordering) {
    std::array byRank{&ends_.front(), &ends_.back()};
    std::ranges::sort(
        byRank, {}, [&](const End* end) { return precedence_.rank(precedence_.eventOf(end->op)); });
    timeline::FrontierSweep sweep(ordering, axes_.basis());
    try {
      for (End* end : byRank) {
        if (runs(end->op)) end->frontier = sweep.advanceTo(precedence_.eventOf(end->op));
      }
    } catch (const timeline::BudgetSpent&) {
      return;
    }
  }

  std::string detailOf(const End& end) const {
    if (!end.frontier && runs(end.op)) return "its frontier is too large to compute";
    return frontierText(axes_, end.frontier ? &*end.frontier : nullptr);
  }

  std::string headline() const {
    return fmt::format("`{}` {} `{}`", nameOf(ends_[0].op), relation_.phrase, nameOf(ends_[1].op));
  }

  const timeline::Precedence& precedence_;
  const timeline::Timeline& design_;
  timeline::Axes axes_;
  std::array<End, 2> ends_;
  Relation relation_{"concurrent", "is concurrent with"};
  /// From the earlier op to the later.
  std::vector<Link> chain_;
};

}  // namespace

std::string showWhy(timeline::Ordering& ordering, timeline::Axes::Basis basis, OpId first,
                    OpId second, ViewFormat format) {
  const WhyView view(ordering, basis, first, second);
  if (format == ViewFormat::Json) return view.json();
  return format == ViewFormat::Dot ? view.dot() : view.text();
}

}  // namespace causalcheck::driver
