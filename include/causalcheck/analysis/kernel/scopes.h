#pragma once

#include <cstdint>

#include "causalcheck/model/kernel.h"

namespace causalcheck::kernel {

/// Scopes are numbered as they open, so of two nested ones the inner has the higher id.
using ScopeId = Id<struct ScopeTag>;
/// The kernel itself. It has no opener or closer, and is its own parent, loop and guard.
inline constexpr ScopeId kTopScope{};

struct Scope {
  OpId opener;
  OpId closer;
  ScopeId parent;
  /// The innermost loop that is this scope or holds it.
  ScopeId loop;
  /// Likewise, the innermost scope that may be skipped: an `if`, or a loop that may not run.
  ScopeId guard;
  /// A further ancestor, placed so that climbing any distance takes logarithmic time.
  ScopeId shortcut;
  std::uint32_t depth = 0;
};

/// The tree of loops and ifs in the kernel as written. An opener stands outside its scope and a
/// closer inside.
class Scopes {
 public:
  /// The kernel's openers and closers must balance.
  explicit Scopes(const Kernel& kernel);

  const Scope& operator[](ScopeId scope) const { return scopes_[scope]; }
  bool hasLoops() const { return hasLoops_; }
  ScopeId of(OpId op) const { return scopeOf_[op]; }
  ScopeId bodyOf(OpId opener) const { return scopeOf_[OpId(opener.index() + 1)]; }

  /// True if `op` stands in `scope`, at any depth.
  bool holds(ScopeId scope, OpId op) const {
    return scope == kTopScope || (scopes_[scope].opener < op && op <= scopes_[scope].closer);
  }
  /// True if `inner` is `outer` or lies within it.
  bool encloses(ScopeId outer, ScopeId inner) const {
    return outer == inner || (inner != kTopScope && holds(outer, scopes_[inner].opener));
  }
  /// The innermost scope that encloses `scope` and holds `op`.
  ScopeId around(ScopeId scope, OpId op) const;

 private:
  ScopeId open(const Kernel& kernel, OpId opener, ScopeId parent);

  IdVector<ScopeId, Scope> scopes_;
  IdVector<OpId, ScopeId> scopeOf_;
  bool hasLoops_ = false;
};

}  // namespace causalcheck::kernel
