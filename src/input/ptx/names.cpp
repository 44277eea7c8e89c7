#include "input/ptx/names.h"

#include <algorithm>
#include <charconv>

namespace causalcheck::ptx {

void Names::close() {
  for (Meanings* meanings : blocks_.back()) meanings->pop_back();
  blocks_.pop_back();
}

void Names::declare(std::string_view name, Operand::Kind kind, std::uint32_t index) {
  blocks_.back().emplace_back(&single_[name])->push_back({depth(), kind, index});
}

void Names::declareRegisters(std::string_view prefix, std::uint32_t count) {
  blocks_.back().emplace_back(&ranges_[prefix])->push_back({.depth = depth(), .index = count});
}

bool Names::resolve(Operand& operand, Function& function) {
  const std::string_view name = operand.name;
  std::size_t foundAt = 0;
  if (const auto found = single_.find(name); found != single_.end() && !found->second.empty()) {
    const Meaning& meaning = found->second.back();
    operand.kind = meaning.kind;
    operand.index = meaning.index;
    foundAt = meaning.depth;
  }
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  std::uint32_t number = 0;
  const auto parsed = std::from_chars(name.data() + digits, name.data() + name.size(), number);
  const auto ranges = ranges_.find(name.substr(0, digits));
  if (parsed.ec != std::errc() || ranges == ranges_.end()) return foundAt != 0;

  const auto range = std::find_if(ranges->second.rbegin(), ranges->second.rend(),
                                  [&](const Meaning& meaning) { return number < meaning.index; });
  if (range == ranges->second.rend() || range->depth < foundAt) return foundAt != 0;
  const auto [entry, isNew] = range->used.try_emplace(number, function.registerCount);
  if (isNew) ++function.registerCount;
  operand.kind = Operand::Kind::Register;
  operand.index = entry->second;
  return true;
}

std::optional<std::uint32_t> Names::ownLabel(std::string_view name) const {
  const auto found = single_.find(name);
  if (found == single_.end() || found->second.empty()) return std::nullopt;
  const Meaning& meaning = found->second.back();
  if (meaning.depth != depth() || meaning.kind != Operand::Kind::Label) return std::nullopt;
  return meaning.index;
}

}  // namespace causalcheck::ptx
