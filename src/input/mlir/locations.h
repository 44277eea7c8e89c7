#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "causalcheck/support/source.h"
#include "input/mlir/syntax.h"

namespace causalcheck::mlir {

/// The nodes that each `#name` or `!name` stands for, as positions in the array of nodes.
struct AliasRange {
  std::size_t begin;
  std::size_t end;
};
using Aliases = std::unordered_map<std::string_view, AliasRange>;

/// Tells `file` where the ops of `part` came from. `nodes` is the array that `aliases` refer to.
void recordOrigins(const Node& part, const Node* nodes, const Aliases& aliases, SourceFile& file);

}  // namespace causalcheck::mlir
