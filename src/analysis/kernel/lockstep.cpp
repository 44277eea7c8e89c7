#include "analysis/kernel/lockstep.h"

namespace causalcheck::kernel {
namespace {

bool differsByThread(const Op& op) {
  return op.kind == OpKind::Asm || op.form == Form::LocalRange ||
         op.form == Form::RegisterStorage || op.form == Form::CircularStorage;
}

}  // namespace

Lockstep::Lockstep(const Kernel& kernel, const Scopes& scopes)
    : facts_(1), used_(kernel.ops.size()) {
  findBarriers(kernel, scopes);
  findDivergence(kernel, scopes);
}

void Lockstep::findBarriers(const Kernel& kernel, const Scopes& scopes) {
  for (const OpId op : kernel.ops.ids()) {
    if (kernel.ops[op].isOpener()) facts_.add({});
    const ScopeId scope = scopes.of(op);
    Facts& here = facts_[scope];
    if (kernel.ops[op].kind == OpKind::Barrier) {
      here.barrier = op;
      here.alwaysWaits = true;
    } else if (kernel.ops[op].isCloser() && here.barrier) {
      Facts& outer = facts_[scopes[scope].parent];
      outer.barrier = here.barrier;
      outer.alwaysWaits |= here.alwaysWaits && scopes[scope].guard != scope;
    }
  }
  for (const ScopeId scope : facts_.ids()) {
    Facts& here = facts_[scope];
    const bool skips = scopes[scope].loop == scope && here.barrier && !here.alwaysWaits;
    here.skippingLoop = skips ? scope : skippingLoop(scopes[scope].parent);
  }
}

void Lockstep::findDivergence(const Kernel& kernel, const Scopes& scopes) {
  std::vector<bool> varying(kernel.ops.size());
  for (const OpId op : kernel.ops.ids()) {
    const Op& code = kernel.ops[op];
    bool varies = differsByThread(code);
    for (const OpId operand : kernel.operandsOf(op)) {
      used_[operand.index()] = true;
      varies = varies || varying[operand.index()];
    }
    varying[op.index()] = varies && code.form != Form::WarpRange;
    if (!code.isOpener()) continue;
    const ScopeId body = scopes.bodyOf(op);
    facts_[body].divergentScope = varies ? body : divergentScope(scopes.of(op));
  }
}

}  // namespace causalcheck::kernel
