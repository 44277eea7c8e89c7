#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "causalcheck/analysis/kernel/scopes.h"
#include "causalcheck/graph/digraph.h"

namespace causalcheck::kernel {

/// `Zyx` is the rule set of zyx 0.17.0. `Safe` adds what that lacks to keep a kernel's meaning.
enum class RuleSet : std::uint8_t { Safe, Zyx };

/// The rule that puts one op before another.
enum class Reason : std::uint8_t {
  Header,
  DefUse,
  MemoryOrder,
  RangeOrder,
  ControlOrder,
  NoSink,
  AfterClose,
  StoragePin,
  StorePin,
  LoopCarried,
  FifoPin,
  LoadBarrier,
  LoadAsm,
  // Only in the safe rule set.
  NoEscape,
  GuardPin,
  AsmLoop,
  AliasOrder,
  FifoOrder,
};

/// "def-use".
std::string_view nameOf(Reason reason);
/// "an operand precedes its user".
std::string_view meaningOf(Reason reason);

/// What must come before what, in a number of edges that is linear in the size of the kernel.
///
/// The rules tie an op to every control op that it may not pass. Control ops form a chain, so an
/// edge to the nearest such op on each side gives the same reachability, and so the same orders.
/// Every edge leads forward in the kernel as written, except some of `RangeOrder`.
struct Precedence {
  /// The params and local storages. They open every order, in this sequence, and have no edges.
  Order header;
  std::vector<graph::Edge> edges;
  /// One for each edge.
  std::vector<Reason> reasons;
};

inline bool belongsToHeader(const Op& op) {
  return op.kind == OpKind::Param || op.form == Form::LocalStorage;
}

Precedence precedenceOf(const Kernel& kernel, const Scopes& scopes, RuleSet rules);

}  // namespace causalcheck::kernel
