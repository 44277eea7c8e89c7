#pragma once

#include <set>
#include <string>
#include <vector>

#include "causalcheck/diag/finding.h"

namespace causalcheck::kernel {

/// The rules that name the findings, and those that their notes add.
inline std::set<std::string> rulesNamedIn(const std::vector<Finding>& findings) {
  std::set<std::string> rules;
  for (const Finding& finding : findings) {
    rules.emplace(finding.rule->id);
    for (const Note& note : finding.notes) {
      const std::size_t id = note.message.find("kernel-");
      if (id != std::string::npos)
        rules.insert(note.message.substr(id, note.message.find(':') - id));
    }
  }
  return rules;
}

}  // namespace causalcheck::kernel
