#include "causalcheck/support/name_index.h"

#include <algorithm>
#include <bit>

namespace causalcheck {
namespace {

std::uint32_t hashOf(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

void NameIndex::reserve(std::size_t count) {
  names_.reserve(count);
  if (2 * count > slots_.size()) rehash(std::bit_ceil(2 * count));
}

std::size_t NameIndex::slotFor(std::string_view name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.numberPlusOne == 0) return at;
    if (slot.hash == hash && names_[slot.numberPlusOne - 1] == name) return at;
  }
}

void NameIndex::rehash(std::size_t slotCount) {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slotCount));
  for (const Slot& slot : old) {
    if (slot.numberPlusOne == 0) continue;
    std::size_t at = slot.hash & (slotCount - 1);
    while (slots_[at].numberPlusOne != 0) at = (at + 1) & (slotCount - 1);
    slots_[at] = slot;
  }
}

std::pair<std::uint32_t, bool> NameIndex::insert(std::string_view name) {
  if (2 * names_.size() >= slots_.size()) rehash(std::max<std::size_t>(16, 2 * slots_.size()));
  const std::uint32_t hash = hashOf(name);
  Slot& slot = slots_[slotFor(name, hash)];
  const bool isNew = slot.numberPlusOne == 0;
  if (isNew) {
    names_.push_back(name);
    slot = {hash, static_cast<std::uint32_t>(names_.size())};
  }
  return {slot.numberPlusOne - 1, isNew};
}

std::optional<std::uint32_t> NameIndex::find(std::string_view name) const {
  if (slots_.empty()) return std::nullopt;
  const Slot& slot = slots_[slotFor(name, hashOf(name))];
  if (slot.numberPlusOne == 0) return std::nullopt;
  return slot.numberPlusOne - 1;
}

}  // namespace causalcheck
