#pragma once

#include <map>
#include <optional>
#include <vector>

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// A table of words whose meanings are an enumeration's values in order.
template <class Enum, std::size_t Count>
constexpr std::array<json::Word<Enum>, Count> wordsFor(
    const std::array<std::string_view, Count>& names) {
  std::array<json::Word<Enum>, Count> words{};
  for (std::size_t at = 0; at < Count; ++at) words[at] = {names[at], static_cast<Enum>(at)};
  return words;
}
inline constexpr auto kBindingWords = wordsFor<Binding>(kBindingNames);

/// The variables that a statement can name, and the conditions and expressions made of them.
class VariableReader {
 public:
  explicit VariableReader(const Launch& launch);

  /// `names` are the declaration's names as written.
  void declare(const Declaration& declaration, std::span<const json::Value> names);
  void enterLoop(std::optional<json::Value> name, std::uint32_t statement);
  void leaveLoop() { counters_.pop_back(); }

  Condition condition(json::Value value) const;
  Expression expression(json::Value value) const;

 private:
  Variable variableOf(Binding binding) const;
  Variable resolve(json::Value name) const;
  Variable resolveAxis(json::Value name) const;
  bool checkUnused(json::Value name) const;
  Condition comparison(json::Value value) const;

  const Launch* launch_;
  /// Bindings, axes and declared ids. An id is empty if it depends on an unknown extent.
  std::map<std::string_view, std::optional<Variable>> named_;
  std::vector<Variable> counters_;
};

}  // namespace causalcheck::gpu::scope
