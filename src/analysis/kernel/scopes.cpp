#include "causalcheck/analysis/kernel/scopes.h"

namespace causalcheck::kernel {

Scopes::Scopes(const Kernel& kernel) : scopes_(1), scopeOf_(kernel.ops.size()) {
  ScopeId current = kTopScope;
  for (const OpId op : kernel.ops.ids()) {
    scopeOf_[op] = current;
    if (kernel.ops[op].isOpener()) {
      current = open(kernel, op, current);
    } else if (kernel.ops[op].isCloser()) {
      scopes_[current].closer = op;
      current = scopes_[current].parent;
    }
  }
}

ScopeId Scopes::open(const Kernel& kernel, OpId opener, ScopeId parent) {
  const ScopeId self(scopes_.size());
  const bool isLoop = kernel.ops[opener].kind == OpKind::Loop;
  const bool alwaysRuns = isLoop && kernel.ops[kernel.operandsOf(opener).front()].atLeastOne;
  hasLoops_ = hasLoops_ || isLoop;

  // Two shortcuts of equal length merge into one, as the digits of a skew binary number do.
  const Scope& outer = scopes_[parent];
  const Scope& far = scopes_[outer.shortcut];
  const bool merges = outer.depth - far.depth == far.depth - scopes_[far.shortcut].depth;
  return scopes_.add({.opener = opener,
                      .parent = parent,
                      .loop = isLoop ? self : outer.loop,
                      .guard = alwaysRuns ? outer.guard : self,
                      .shortcut = merges ? far.shortcut : parent,
                      .depth = outer.depth + 1});
}

ScopeId Scopes::around(ScopeId scope, OpId op) const {
  while (!holds(scope, op)) {
    const Scope& here = scopes_[scope];
    scope = holds(here.shortcut, op) ? here.parent : here.shortcut;
  }
  return scope;
}

}  // namespace causalcheck::kernel
