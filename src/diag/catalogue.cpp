#include <algorithm>
#include <vector>

#include "causalcheck/diag/rule.h"
#include "causalcheck/diag/rules/adoption.h"
#include "causalcheck/diag/rules/aie_execution.h"
#include "causalcheck/diag/rules/aie_routing.h"
#include "causalcheck/diag/rules/aie_structure.h"
#include "causalcheck/diag/rules/cfg.h"
#include "causalcheck/diag/rules/gpu.h"
#include "causalcheck/diag/rules/input.h"
#include "causalcheck/diag/rules/kernel.h"
#include "causalcheck/diag/rules/timeline.h"

namespace causalcheck {

std::span<const Rule* const> allRules() {
  static const std::vector<const Rule*> rules = [] {
    std::vector<const Rule*> all;
    const auto add = [&all](std::span<const Rule* const> family) {
      all.insert(all.end(), family.begin(), family.end());
    };
    add(kCfgRules);
    add(kGpuRules);
    add(kInputRules);
    add(kAdoptionRules);
    add(kAieExecutionRules);
    add(kAieRoutingRules);
    add(kAieStructureRules);
    add(kKernelRules);
    add(kTimelineRules);
    std::ranges::sort(all, {}, &Rule::id);
    return all;
  }();
  return rules;
}

const Rule* findRule(std::string_view id) {
  const std::span<const Rule* const> rules = allRules();
  const auto found = std::ranges::find(rules, id, &Rule::id);
  return found == rules.end() ? nullptr : *found;
}

}  // namespace causalcheck
