#include "analysis/timeline/findings.h"

#include <fmt/format.h>

#include "causalcheck/support/text.h"

namespace causalcheck::timeline {

void Findings::finish() {
  for (const auto& [id, tally] : tallies_) {
    if (tally.rule == nullptr) continue;
    report_->add({.rule = tally.rule,
                  .certainty = tally.certainty,
                  .span = tally.span,
                  .subjects = {"unlisted"},
                  .message = fmt::format("further findings of this rule are not listed, after {}",
                                         kMostFindingsPerRule),
                  .label = "the first that is not listed",
                  .count = tally.count - kMostFindingsPerRule});
  }
}

std::string quotedList(std::span<const std::string> names) {
  constexpr std::size_t kMostNames = 4;
  std::vector<std::string> items;
  for (const std::string& name : names.first(std::min(names.size(), kMostNames))) {
    items.push_back(fmt::format("`{}`", name));
  }
  if (names.size() > kMostNames) items.push_back(fmt::format("{} more", names.size() - kMostNames));
  return listed(items);
}

Step stepOf(const Timeline& timeline, OpId op, std::string message, Span span) {
  return {std::string(timeline.queueOf(op).name), std::move(message), span};
}

std::shared_ptr<const Picture> pictureOf(const Precedence& precedence, std::string title,
                                         const std::vector<Culprit>& culprits,
                                         std::string missingOrder) {
  Sketch sketch(precedence, std::move(title));
  for (std::uint32_t step = 0; step < culprits.size(); ++step) {
    Picture::Node& node = sketch.node(culprits[step].op, Picture::Emphasis::Fault);
    node.detail = culprits[step].detail;
    node.step = step;
    sketch.addNeighbours(culprits[step].op);
  }
  if (!missingOrder.empty() && culprits[0].op != culprits[1].op) {
    sketch.arrow(culprits[0].op, culprits[1].op, std::move(missingOrder), Picture::Emphasis::Fault);
  }
  return std::make_shared<const Picture>(sketch.finish());
}

}  // namespace causalcheck::timeline
