#include <fmt/format.h>

#include <algorithm>

#include "analysis/cfg/checks.h"
#include "analysis/cfg/witness.h"
#include "causalcheck/diag/rules/cfg.h"
#include "causalcheck/support/text.h"

namespace causalcheck::cfg {
namespace {

std::vector<Node> distinctPredecessors(const Flow& flow, Node block) {
  const std::span<const Node> all = flow.predecessors.successors(block);
  std::vector<Node> distinct(all.begin(), all.end());
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return distinct;
}

/// Stops after a few, so that the cost is that of the phi's inputs and not of the predecessors.
std::vector<Node> firstWithoutInput(const Phi& phi, std::span<const Node> predecessors) {
  std::vector<Node> missing;
  for (const Node from : predecessors) {
    if (missing.size() == kMostNamed) break;
    if (!std::ranges::binary_search(phi.inputs, from, {}, &PhiInput::from)) missing.push_back(from);
  }
  return missing;
}

std::optional<Finding> findMismatch(const Function& function, Node block, const Phi& phi,
                                    std::span<const Node> predecessors) {
  std::vector<Node> surplus;
  for (const PhiInput& input : phi.inputs) {
    if (!std::ranges::binary_search(predecessors, input.from)) surplus.push_back(input.from);
  }
  const std::size_t missingCount = predecessors.size() - (phi.inputs.size() - surplus.size());
  if (surplus.empty() && missingCount == 0 && block != function.entry) return std::nullopt;

  const std::vector<Node> missing = firstWithoutInput(phi, predecessors);
  std::vector<std::string> faults;
  if (block == function.entry) faults.emplace_back("has no value when the function starts");
  if (missingCount > 0) {
    faults.push_back(fmt::format("has no input for the predecessor{} {}",
                                 missingCount > 1 ? "s" : "",
                                 listBlocks(function, missing, missingCount)));
  }
  if (!surplus.empty()) {
    faults.push_back(fmt::format("has an input from {}, which {} not branch there",
                                 listBlocks(function, surplus),
                                 surplus.size() > 1 ? "do" : "does"));
  }
  const std::string_view name = function.values[phi.value];
  Witness witness(function);
  witness.showSome(predecessors, Witness::Emphasis::Normal);
  for (const Node from : missing) witness.show(from, Witness::Emphasis::Involved, "no input");
  witness.showSome(surplus, Witness::Emphasis::Involved);
  witness.show(block, Witness::Emphasis::Fault, fmt::format("phi {}", name));
  return witness.attachTo({
      .rule = &kCfgPhiMismatch,
      .span = phi.span,
      .subjects = {std::string(name), briefName(function, block)},
      .message =
          fmt::format("the phi `{}` in `{}` {}", name, briefName(function, block), listed(faults)),
  });
}

}  // namespace

std::vector<Finding> findPhiMismatches(const Flow& flow) {
  std::vector<Finding> findings;
  for (const Code& code : flow.function.code) {
    if (code.phis.empty()) continue;
    const std::vector<Node> predecessors = distinctPredecessors(flow, code.block);
    for (const Phi& phi : code.phis) {
      if (auto finding = findMismatch(flow.function, code.block, phi, predecessors)) {
        findings.push_back(std::move(*finding));
      }
    }
  }
  return findings;
}

}  // namespace causalcheck::cfg
