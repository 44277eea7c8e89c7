#include "causalcheck/analysis/aie/structure.h"

#include <array>

#include "analysis/aie/structure/checks.h"

namespace causalcheck::aie {

void StructureFindings::add(const Rule& rule, Span span, std::string subject, std::string message,
                            std::vector<Note> notes) {
  const auto [position, isNew] = positions_.try_emplace({&rule, message}, findings_.size());
  if (!isNew) {
    ++findings_[position->second].count;
    return;
  }
  findings_.push_back({.rule = &rule,
                       .span = span,
                       .subjects = {std::move(subject)},
                       .message = std::move(message),
                       .notes = std::move(notes)});
}

std::vector<Finding> checkStructure(const Design& design) {
  // In the order of `Flaw::Kind`.
  static constexpr std::array kFlawRules{
      &kAieInvalidTile, &kAieInvalidDescriptor, &kAieInvalidChannel, &kAieInvalidCascade,
      &kAieInvalidFifo, &kAieInvalidLink,       &kAieInvalidTask};
  StructureFindings findings;
  for (const Flaw& flaw : design.flaws) {
    findings.add(*kFlawRules[static_cast<std::size_t>(flaw.kind)], flaw.span, flaw.subject,
                 flaw.message);
  }
  checkTiles(design, findings);
  checkCores(design, findings);
  checkChains(design, findings);
  for (const Sequence& sequence : design.sequences)
    checkTaskSlots(design, sequence.program, findings);
  return findings.take();
}

}  // namespace causalcheck::aie
