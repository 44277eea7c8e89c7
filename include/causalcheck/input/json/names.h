#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "causalcheck/input/json/document.h"
#include "causalcheck/support/name_index.h"

namespace causalcheck::json {

/// The untyped part of `Names`.
class NameTable {
 public:
  explicit NameTable(std::string_view noun) : noun_(noun) {}
  void reserve(std::size_t count);
  std::uint32_t declare(Value name);
  std::optional<std::uint32_t> resolve(Value name) const;
  std::optional<std::uint32_t> find(std::string_view name) const;

 private:
  struct Declaration {
    std::uint32_t position;
    std::uint32_t number;
  };
  std::string_view noun_;
  NameIndex index_;
  std::vector<Declaration> declarations_;
  std::uint32_t count_ = 0;
};

/// The names of one kind of element. Declare them all before resolving any.
template <class IdType>
class Names {
 public:
  /// `noun` is what messages call an element: "queue".
  explicit Names(std::string_view noun) : table_(noun) {}
  void reserve(std::size_t count) { table_.reserve(count); }
  /// The n-th call gives id n, also where it reports a duplicate, so ids match the model's table.
  IdType declare(Value name) { return IdType(table_.declare(name)); }
  /// Reports an unknown name, with the nearest declared one as a hint.
  std::optional<IdType> resolve(Value name) const { return typed(table_.resolve(name)); }
  std::optional<IdType> find(std::string_view name) const { return typed(table_.find(name)); }

 private:
  static std::optional<IdType> typed(std::optional<std::uint32_t> number) {
    return number ? std::optional(IdType(*number)) : std::nullopt;
  }
  NameTable table_;
};

}  // namespace causalcheck::json
