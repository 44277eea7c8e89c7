#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace causalcheck {

/// Numbers distinct names in order of first appearance. It holds views, not copies.
///
/// A flat table, because a million names in `std::unordered_map` cost as much as parsing them.
class NameIndex {
 public:
  void reserve(std::size_t count);
  /// The name's number, and whether the name is new.
  std::pair<std::uint32_t, bool> insert(std::string_view name);
  std::optional<std::uint32_t> find(std::string_view name) const;
  std::span<const std::string_view> names() const { return names_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t numberPlusOne = 0;
  };
  std::size_t slotFor(std::string_view name, std::uint32_t hash) const;
  void rehash(std::size_t slotCount);

  std::vector<Slot> slots_;
  std::vector<std::string_view> names_;
};

}  // namespace causalcheck
