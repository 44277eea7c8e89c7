#include "analysis/kernel/violations.h"

#include <algorithm>

#include "analysis/kernel/lockstep.h"

namespace causalcheck::kernel {
namespace {

/// Finds swapped pairs of ops that conflict on a channel.
class ConflictSearch {
 public:
  ConflictSearch(const Trial& trial, std::vector<Violation>& found)
      : trial_(&trial), found_(&found) {}

  void run() {
    sweep(true);
    // The first sweep meets some pair if there is any. The second gives each moved op its own.
    if (sawSwap_) sweep(false);
  }

 private:
  /// Of a channel's users so far, how far along the sweep the order puts the furthest, from 1.
  struct Reach {
    std::uint32_t exclusive = 0;
    std::uint32_t shared = 0;
  };

  void sweep(bool forward) {
    const auto count = static_cast<std::uint32_t>(trial_->order.size());
    const auto along = [&](std::uint32_t index) { return forward ? index : count - 1 - index; };
    reaches_.assign(trial_->channels.count(), {});
    for (std::uint32_t step = 0; step < count; ++step) {
      const OpId op(along(step));
      const std::uint32_t placed = along(trial_->position[op]) + 1;
      trial_->channels.forEach(op, [&](ChannelId channel, bool exclusive) {
        Reach& reach = reaches_[channel];
        for (const std::uint32_t rival : {reach.exclusive, exclusive ? reach.shared : 0}) {
          if (rival > placed) record(channel, op, trial_->order[along(rival - 1)]);
        }
        std::uint32_t& own = exclusive ? reach.exclusive : reach.shared;
        own = std::max(own, placed);
      });
    }
  }

  void record(ChannelId channel, OpId one, OpId other) {
    sawSwap_ = true;
    const auto [earlier, later] = std::minmax(one, other);
    if (const auto breach = breachOf(channel, earlier, later)) {
      found_->push_back({*breach, earlier, later});
    }
  }

  std::optional<Breach> breachOf(ChannelId channel, OpId earlier, OpId later) const {
    const Kernel& kernel = trial_->kernel;
    // An asm may end the thread, which makes it a guard for what follows, not for what precedes.
    if (kernel.ops[earlier].canTrap) return std::nullopt;
    if (kernel.ops[later].canTrap) return Breach::UnguardedTrap;
    if (channel == trial_->channels.asms() || channel == trial_->channels.barriers()) {
      return Breach::FenceCrossed;
    }
    if (kernel.targetOf(earlier) == kernel.targetOf(later)) return Breach::MemoryHazard;
    return kernel.usesFifo(earlier) ? Breach::FifoOrder : Breach::AliasHazard;
  }

  const Trial* trial_;
  std::vector<Violation>* found_;
  IdVector<ChannelId, Reach> reaches_;
  bool sawSwap_ = false;
};

/// Finds the ops that entered or left a scope which they had to respect.
class CrossingSearch {
 public:
  CrossingSearch(const Trial& trial, std::vector<Violation>& found)
      : trial_(&trial),
        scopes_(&trial.scopes),
        found_(&found),
        writers_(trial.kernel, trial.scopes, trial.channels),
        placedIn_(trial.order.size()) {}

  void run() {
    if (!placeOps()) return;
    for (const OpId op : trial_->kernel.ops.ids()) {
      if (placedIn_[op] != scopes_->of(op)) checkNewScope(op);
      for (const OpId operand : trial_->kernel.operandsOf(op)) checkVisible(op, operand);
    }
  }

 private:
  /// Records that `op` entered or left `scope`, which it did by passing its opener or closer.
  void cross(Breach breach, OpId op, ScopeId scope, std::optional<OpId> third = {}) {
    const Scope& bounds = (*scopes_)[scope];
    const bool outsideAbove = scopes_->holds(scope, op)
                                  ? trial_->position[op] < trial_->position[bounds.opener]
                                  : op < bounds.opener;
    const OpId bracket = outsideAbove ? bounds.opener : bounds.closer;
    found_->push_back({breach, std::min(op, bracket), std::max(op, bracket), op, third});
  }

  /// For an op that belongs in `was` and is in `is`: the one of them that it left or entered.
  ScopeId crossed(ScopeId was, ScopeId is) const { return scopes_->encloses(was, is) ? is : was; }

  /// Stops at the first fault in the nesting, after which no op has a scope to speak of.
  bool placeOps() {
    ScopeId current = kTopScope;
    for (const OpId op : trial_->order) {
      const Op& code = trial_->kernel.ops[op];
      const ScopeId home = scopes_->of(op);
      placedIn_[op] = current;
      if (!code.isOpener() && !code.isCloser()) continue;
      if (home == current) {
        current = code.isOpener() ? scopes_->bodyOf(op) : (*scopes_)[current].parent;
        continue;
      }
      if (code.isOpener()) {
        cross(Breach::Nesting, op, scopes_->holds(current, op) ? home : current);
      } else {
        const bool isOpen = scopes_->encloses(home, current);
        found_->push_back(
            {Breach::Nesting, isOpen ? (*scopes_)[current].closer : (*scopes_)[home].opener, op});
      }
      return false;
    }
    return true;
  }

  void checkVisible(OpId user, OpId value) {
    const ScopeId home =
        trial_->kernel.ops[value].isOpener() ? scopes_->bodyOf(value) : placedIn_[value];
    if (home == kTopScope) return;
    if (trial_->position[user] < trial_->position[(*scopes_)[home].closer]) return;
    if (scopes_->holds(home, user) && (*scopes_)[home].opener <= value) {
      cross(Breach::OutOfScope, user, home, value);
    } else {
      cross(Breach::OutOfScope, value, home, user);
    }
  }

  void checkNewScope(OpId op) {
    const Op& code = trial_->kernel.ops[op];
    const ScopeId was = scopes_->of(op);
    const ScopeId is = placedIn_[op];
    if (code.isControl() || code.kind == OpKind::Store || trial_->kernel.usesFifo(op)) {
      cross(Breach::EffectMoved, op, crossed(was, is));
    } else if (code.kind == OpKind::Storage && code.form != Form::LocalStorage) {
      const ScopeId oldLoop = (*scopes_)[was].loop;
      const ScopeId newLoop = (*scopes_)[is].loop;
      if (oldLoop != newLoop) cross(Breach::StorageMoved, op, crossed(oldLoop, newLoop));
    } else if (code.kind == OpKind::Load) {
      checkFresh(op, was, is);
      checkGuarded(Breach::UnguardedLoad, op, was, is);
    } else if (code.canTrap) {
      checkGuarded(Breach::UnguardedTrap, op, was, is);
    }
    if (!scopes_->encloses(is, was)) checkOtherThreads(op, is);
  }

  /// For an op that entered a scope, and is now in `is`.
  void checkOtherThreads(OpId op, ScopeId is) {
    const Kernel& kernel = trial_->kernel;
    if (!lockstep_) lockstep_.emplace(kernel, *scopes_);
    if (kernel.ops[op].kind == OpKind::Wmma && lockstep_->isUsed(op)) {
      const ScopeId divergent = lockstep_->divergentScope(is);
      if (!scopes_->holds(divergent, op)) cross(Breach::DivergentWmma, op, divergent);
    } else if (kernel.ops[op].kind == OpKind::Load &&
               trial_->channels.othersMayWrite(kernel.targetOf(op))) {
      // The load passes no barrier in the text, but may now run again after the last one.
      const ScopeId loop = lockstep_->skippingLoop(is);
      if (!scopes_->holds(loop, op)) cross(Breach::RacyLoad, op, loop, lockstep_->barrierIn(loop));
    }
  }

  void checkFresh(OpId load, ScopeId was, ScopeId is) {
    const LoopWriters::Writer before = writers_.any(load, was);
    const LoopWriters::Writer after = writers_.any(load, is);
    if (before.loop == after.loop) return;
    const ScopeId loop = crossed(before.loop, after.loop);
    cross(Breach::StaleLoad, load, loop, loop == before.loop ? before.op : after.op);
  }

  void checkGuarded(Breach breach, OpId op, ScopeId was, ScopeId is) {
    const ScopeId guard = (*scopes_)[was].guard;
    if (!scopes_->encloses(guard, is)) cross(breach, op, guard);
  }

  const Trial* trial_;
  const Scopes* scopes_;
  std::vector<Violation>* found_;
  LoopWriters writers_;
  std::optional<Lockstep> lockstep_;
  IdVector<OpId, ScopeId> placedIn_;
};

}  // namespace

std::vector<Violation> findViolations(const Trial& trial) {
  std::vector<Violation> found;
  for (const OpId op : trial.kernel.ops.ids()) {
    for (const OpId operand : trial.kernel.operandsOf(op)) {
      if (trial.position[op] < trial.position[operand]) {
        found.push_back({Breach::UseBeforeDef, operand, op});
      }
    }
  }
  ConflictSearch(trial, found).run();
  CrossingSearch(trial, found).run();
  return found;
}

void findDepartures(const Trial& trial, const Precedence& precedence,
                    std::vector<Violation>& found) {
  const auto require = [&](OpId earlier, OpId later, Reason reason) {
    if (trial.position[earlier] < trial.position[later]) return;
    found.push_back({.breach = reason == Reason::RangeOrder ? Breach::RangeOrder : Breach::Policy,
                     .earlier = earlier,
                     .later = later,
                     .reason = reason});
  };
  for (std::size_t index = 0; index < precedence.edges.size(); ++index) {
    const graph::Edge edge = precedence.edges[index];
    require(OpId(edge.from), OpId(edge.to), precedence.reasons[index]);
  }
  const auto firstOfBody = std::ranges::find_if_not(
      trial.order, [&](OpId op) { return belongsToHeader(trial.kernel.ops[op]); });
  const Order& header = precedence.header;
  for (std::size_t at = 0; at < header.size(); ++at) {
    if (at > 0) require(header[at - 1], header[at], Reason::Header);
    if (firstOfBody != trial.order.end()) require(header[at], *firstOfBody, Reason::Header);
  }
}

}  // namespace causalcheck::kernel
