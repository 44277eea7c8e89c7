#include "causalcheck/input/json/names.h"

#include <fmt/format.h>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/support/text.h"

namespace causalcheck::json {

void NameTable::reserve(std::size_t count) {
  index_.reserve(count);
  declarations_.reserve(count);
}

std::uint32_t NameTable::declare(Value name) {
  const std::string_view text = name.string();
  if (!name.isString()) return count_++;
  const auto [slot, isNew] = index_.insert(text);
  if (isNew) {
    declarations_.push_back({name.span().begin, count_});
  } else {
    const std::uint32_t first = declarations_[slot].position;
    const auto quotedLength = static_cast<std::uint32_t>(text.size() + 2);
    name.fail(kInputDuplicateId, fmt::format("{} `{}` is declared twice", noun_, text), {},
              {{{first, first + quotedLength}, "first declared here"}});
  }
  return count_++;
}

std::optional<std::uint32_t> NameTable::resolve(Value name) const {
  const std::string_view text = name.string();
  if (!name.isString()) return std::nullopt;
  const std::optional<std::uint32_t> number = find(text);
  if (!number && !name.errorsAreFull()) {
    const std::optional<std::string_view> nearest = nearestName(text, index_.names());
    name.fail(kInputUnknownId, fmt::format("there is no {} `{}`", noun_, text),
              nearest ? fmt::format("Did you mean `{}`?", *nearest) : "");
  }
  return number;
}

std::optional<std::uint32_t> NameTable::find(std::string_view name) const {
  const std::optional<std::uint32_t> slot = index_.find(name);
  if (!slot) return std::nullopt;
  return declarations_[*slot].number;
}

}  // namespace causalcheck::json
