#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/rule.h"
#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {

/// A selector is a rule's id, or its first words: `aie`, `aie-flow`, `aie-*`, or `all`.
bool selects(std::string_view selector, const Rule& rule);
/// Says what is wrong with a selector that stands for no rule.
std::optional<std::string> faultInSelector(std::string_view selector);

/// `--select` and `--ignore`. Where both name a rule, the longer selector decides.
class Selection {
 public:
  /// Throws `UsageError` for an unknown rule.
  explicit Selection(const Arguments& arguments);
  bool includes(const Rule& rule) const;

 private:
  std::vector<std::string> selected_;
  std::vector<std::string> ignored_;
};

}  // namespace causalcheck::driver
