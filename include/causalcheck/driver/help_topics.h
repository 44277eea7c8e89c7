#pragma once

#include <string>
#include <string_view>

// What `rules`, `explain` and `schema` print. An unknown name throws `UsageError`.
namespace causalcheck::driver {

std::string listRules();
std::string listRulesAsJson();
std::string explainRule(std::string_view id);
std::string_view schemaText(std::string_view name);

}  // namespace causalcheck::driver
