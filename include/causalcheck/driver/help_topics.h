#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/rule.h"
#include "causalcheck/support/embedded.h"

// What `rules`, `explain` and `schema` print. An unknown name throws `UsageError`.
namespace causalcheck::driver {

std::vector<std::string_view> ruleIds();
std::vector<std::string> schemaNames();
/// "there is no rule `x`; did you mean `y`?"
std::string unknownRuleMessage(std::string_view id);
/// The firing case ("bad") or the near miss ("ok") of a rule, or null.
const EmbeddedFile* exampleOf(const Rule& rule, std::string_view variant);

std::string listRules();
std::string listRulesAsJson();
std::string explainRule(std::string_view id);
std::string_view schemaText(std::string_view name);

}  // namespace causalcheck::driver
