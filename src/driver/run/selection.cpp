#include "driver/run/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/driver/help_topics.h"
#include "causalcheck/support/split.h"
#include "causalcheck/support/text.h"
#include "driver/run/options.h"

namespace causalcheck::driver {
namespace {

std::string prefixOf(std::string_view selector) {
  std::string prefix = toLower(selector.substr(0, selector.find_last_not_of("-*") + 1));
  return prefix == "all" ? "" : prefix;
}

std::vector<std::string> selectorsIn(const Arguments& arguments, const Option& option) {
  std::vector<std::string> selectors;
  for (const std::string& list : arguments.values(option)) {
    for (const std::string_view selector : split(list, ", ")) {
      if (const std::optional<std::string> fault = faultInSelector(selector)) {
        throw UsageError(fmt::format("--{}: {}", option.name, *fault));
      }
      selectors.push_back(prefixOf(selector));
    }
  }
  return selectors;
}

int longestMatch(const std::vector<std::string>& selectors, const Rule& rule) {
  int longest = -1;
  for (const std::string& selector : selectors) {
    if (selects(selector, rule)) longest = std::max(longest, static_cast<int>(selector.size()));
  }
  return longest;
}

}  // namespace

bool selects(std::string_view selector, const Rule& rule) {
  const std::string prefix = prefixOf(selector);
  return prefix.empty() || rule.id == prefix || rule.id.starts_with(prefix + '-');
}

std::optional<std::string> faultInSelector(std::string_view selector) {
  const auto isSelected = [selector](const Rule* rule) { return selects(selector, *rule); };
  if (!selector.empty() && std::ranges::any_of(allRules(), isSelected)) return std::nullopt;
  return unknownRuleMessage(selector);
}

Selection::Selection(const Arguments& arguments)
    : selected_(selectorsIn(arguments, kSelectOption)),
      ignored_(selectorsIn(arguments, kIgnoreOption)) {
  if (selected_.empty()) selected_.emplace_back();
}

bool Selection::includes(const Rule& rule) const {
  return longestMatch(selected_, rule) > longestMatch(ignored_, rule);
}

}  // namespace causalcheck::driver
