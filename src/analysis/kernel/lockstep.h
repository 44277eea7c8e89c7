#pragma once

#include <optional>
#include <vector>

#include "causalcheck/analysis/kernel/scopes.h"

namespace causalcheck::kernel {

/// Finds the scopes that an op can enter without harm to one thread, but not to several.
class Lockstep {
 public:
  Lockstep(const Kernel& kernel, const Scopes& scopes);

  /// The innermost loop around `scope` that holds a barrier which an iteration may skip, and none
  /// that every iteration reaches. `kTopScope` if there is no such loop.
  ScopeId skippingLoop(ScopeId scope) const { return facts_[scope].skippingLoop; }
  /// Some barrier in `scope`, at any depth.
  std::optional<OpId> barrierIn(ScopeId scope) const { return facts_[scope].barrier; }
  /// The innermost scope around `scope` whose condition or count may differ within a warp.
  ScopeId divergentScope(ScopeId scope) const { return facts_[scope].divergentScope; }
  bool isUsed(OpId op) const { return used_[op.index()]; }

 private:
  struct Facts {
    std::optional<OpId> barrier;
    bool alwaysWaits = false;
    ScopeId skippingLoop;
    ScopeId divergentScope;
  };

  void findBarriers(const Kernel& kernel, const Scopes& scopes);
  void findDivergence(const Kernel& kernel, const Scopes& scopes);

  IdVector<ScopeId, Facts> facts_;
  std::vector<bool> used_;
};

}  // namespace causalcheck::kernel
