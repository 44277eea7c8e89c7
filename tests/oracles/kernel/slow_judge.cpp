#include <algorithm>
#include <map>

#include "oracles/kernel/generator.h"
#include "oracles/kernel/oracles.h"

namespace causalcheck::kernel {
namespace {

/// For each op the openers around it, outermost first. A closer is within the scope that it ends.
using Surroundings = std::map<OpId, std::vector<OpId>>;

Surroundings surroundingsIn(const Kernel& kernel, const Order& order) {
  Surroundings around;
  std::vector<OpId> open;
  for (const OpId op : order) {
    around[op] = open;
    if (kernel.ops[op].isOpener()) open.push_back(op);
    if (kernel.ops[op].isCloser() && !open.empty()) open.pop_back();
  }
  return around;
}

bool has(const std::vector<OpId>& ops, OpId op) { return std::ranges::count(ops, op) > 0; }

class SlowJudge {
 public:
  SlowJudge(const Kernel& kernel, const Order& order)
      : kernel_(&kernel),
        written_(writtenOrder(kernel)),
        position_(positionsIn(order)),
        before_(surroundingsIn(kernel, written_)),
        after_(surroundingsIn(kernel, order)) {}

  std::set<std::string> run() && {
    for (const OpId later : written_) {
      for (const OpId earlier : written_) {
        if (earlier < later && position_[later] < position_[earlier]) judgeSwap(earlier, later);
      }
      const bool bracket = op(later).isOpener() || op(later).isCloser();
      flag(bracket && before_[later] != after_[later], "nesting");
    }
    if (!broken_.contains("kernel-nesting")) {
      for (const OpId each : written_) judgeScopes(each);
    }
    return std::move(broken_);
  }

 private:
  const Op& op(OpId id) const { return kernel_->ops[id]; }
  bool is(OpId id, OpKind kind) const { return op(id).kind == kind; }
  void flag(bool condition, const std::string& rule) {
    if (condition) broken_.insert("kernel-" + rule);
  }

  bool grouped(OpId target, OpId other) const {
    return std::ranges::any_of(kernel_->groups, [&](const TargetGroup& group) {
      return has(group.members, target) && has(group.members, other);
    });
  }

  bool barrierOrders(OpId other) const {
    if (!op(other).isAccess()) return is(other, OpKind::Barrier);
    const OpId target = kernel_->targetOf(other);
    if (is(target, OpKind::Storage)) return op(target).form != Form::RegisterStorage;
    return std::ranges::any_of(written_, [&](OpId param) {
      return op(param).form == Form::WritableParam && (param == target || grouped(param, target));
    });
  }

  bool fences(OpId fence, OpId other) const {
    if (is(fence, OpKind::Barrier)) return barrierOrders(other);
    return is(fence, OpKind::Asm) &&
           (op(other).isAccess() || is(other, OpKind::Barrier) || is(other, OpKind::Asm));
  }

  void judgeSwap(OpId earlier, OpId later) {
    flag(std::ranges::count(kernel_->operandsOf(later), earlier) > 0, "use-before-def");
    flag(fences(earlier, later) || fences(later, earlier), "fence-crossed");
    flag(is(earlier, OpKind::Asm) && op(later).canTrap, "unguarded-trap");
    if (!op(earlier).isAccess() || !op(later).isAccess()) return;
    const bool fifo = kernel_->usesFifo(earlier);
    if (!fifo && is(earlier, OpKind::Load) && is(later, OpKind::Load)) return;
    if (kernel_->targetOf(earlier) == kernel_->targetOf(later)) {
      flag(true, "memory-hazard");
    } else {
      flag(grouped(kernel_->targetOf(earlier), kernel_->targetOf(later)),
           fifo ? "fifo-order" : "alias-hazard");
    }
  }

  bool mayChange(OpId loop, OpId target) {
    return std::ranges::any_of(written_, [&](OpId other) {
      if (!has(before_[other], loop)) return false;
      if (!is(other, OpKind::Store)) return is(other, OpKind::Asm);
      return kernel_->targetOf(other) == target || grouped(kernel_->targetOf(other), target);
    });
  }

  bool alwaysRuns(OpId scope) const {
    return is(scope, OpKind::Loop) && op(kernel_->operandsOf(scope)[0]).atLeastOne;
  }

  bool maySkipBarriers(OpId loop) {
    bool some = false;
    for (const OpId each : written_) {
      if (!is(each, OpKind::Barrier) || !has(before_[each], loop)) continue;
      const auto passed = [&](OpId scope) { return scope <= loop || alwaysRuns(scope); };
      if (std::ranges::all_of(before_[each], passed)) return false;
      some = true;
    }
    return some;
  }

  bool isUsed(OpId value) const { return has(kernel_->operands, value); }

  bool varies(OpId value) const {
    const Form form = op(value).form;
    if (form == Form::WarpRange) return false;
    return is(value, OpKind::Asm) || form == Form::LocalRange || form == Form::RegisterStorage ||
           form == Form::CircularStorage ||
           std::ranges::any_of(kernel_->operandsOf(value), [&](OpId each) { return varies(each); });
  }

  void judgeScopes(OpId each) {
    for (const OpId operand : kernel_->operandsOf(each)) {
      std::vector<OpId> needed = after_[operand];
      if (is(operand, OpKind::Loop)) needed.push_back(operand);
      for (const OpId scope : needed) {
        flag(position_[operand] < position_[each] && !has(after_[each], scope), "out-of-scope");
      }
    }
    for (const OpId scope : written_) {
      const bool wasIn = has(before_[each], scope);
      if (wasIn == has(after_[each], scope)) continue;
      const bool loop = is(scope, OpKind::Loop);
      const bool leftGuard = wasIn && !alwaysRuns(scope);
      flag(is(each, OpKind::Store) || is(each, OpKind::Barrier) || is(each, OpKind::Asm) ||
               kernel_->usesFifo(each),
           "effect-moved");
      flag(loop && is(each, OpKind::Storage) && op(each).form != Form::LocalStorage,
           "storage-moved");
      flag(leftGuard && op(each).canTrap, "unguarded-trap");
      flag(!wasIn && is(each, OpKind::Wmma) && isUsed(each) && varies(scope), "divergent-wmma");
      if (!is(each, OpKind::Load)) continue;
      flag(!wasIn && loop && barrierOrders(each) && maySkipBarriers(scope), "racy-load");
      flag(loop && mayChange(scope, kernel_->targetOf(each)), "stale-load");
      flag(leftGuard, "unguarded-load");
    }
  }

  const Kernel* kernel_;
  Order written_;
  IdVector<OpId, std::uint32_t> position_;
  Surroundings before_;
  Surroundings after_;
  std::set<std::string> broken_;
};

}  // namespace

std::set<std::string> rulesBrokenBy(const Kernel& kernel, const Order& order) {
  return SlowJudge(kernel, order).run();
}

}  // namespace causalcheck::kernel
