#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/analysis/kernel/scopes.h"
#include "causalcheck/graph/digraph.h"

namespace causalcheck::kernel {

using ChannelId = Id<struct ChannelTag>;

/// Says which ops must keep their order, without listing the pairs.
///
/// Each target, each group of targets, the barriers and the `asm` ops form a channel. An op uses a
/// channel exclusively (a store to that target, a barrier) or shares it (a load, an access that a
/// barrier orders). Two users of a channel conflict unless both share it.
class Channels {
 public:
  explicit Channels(const Kernel& kernel);

  std::size_t count() const { return firstGroup() + kernel_->groups.size(); }
  static ChannelId ofTarget(OpId target) { return ChannelId(target.index()); }
  ChannelId barriers() const { return ChannelId(kernel_->ops.size()); }
  ChannelId asms() const { return ChannelId(kernel_->ops.size() + 1); }
  /// Null for a channel that is not a group's.
  const TargetGroup* groupOf(ChannelId channel) const {
    return channel.index() < firstGroup() ? nullptr
                                          : &kernel_->groups[channel.index() - firstGroup()];
  }
  /// A group that both targets belong to, or null.
  const TargetGroup* sharedGroup(OpId target, OpId other) const;
  /// True if barriers order the accesses to `target`.
  bool othersMayWrite(OpId target) const;

  /// Calls `visit(channel, exclusive)` for each group of the target of `access`.
  template <class Visit>
  void forEachGroup(OpId access, Visit&& visit) const {
    for (const graph::Node channel : groupsOf(kernel_->targetOf(access))) {
      visit(ChannelId(channel), changesTarget(access));
    }
  }

  /// Calls `visit(channel, exclusive)` for each channel that `op` uses.
  template <class Visit>
  void forEach(OpId op, Visit&& visit) const {
    const Op& code = kernel_->ops[op];
    if (code.isAccess()) {
      const OpId target = kernel_->targetOf(op);
      visit(ofTarget(target), changesTarget(op));
      forEachGroup(op, visit);
      if (othersMayWrite(target)) visit(barriers(), false);
    } else if (code.kind == OpKind::Barrier) {
      visit(barriers(), true);
    } else if (code.kind != OpKind::Asm && !code.canTrap) {
      return;
    }
    visit(asms(), code.kind == OpKind::Asm);
  }

 private:
  std::size_t firstGroup() const { return kernel_->ops.size() + 2; }
  std::span<const graph::Node> groupsOf(OpId target) const {
    return groups_ ? groups_->successors(target.index()) : std::span<const graph::Node>();
  }
  bool changesTarget(OpId access) const {
    return kernel_->ops[access].kind == OpKind::Store || kernel_->usesFifo(access);
  }

  const Kernel* kernel_;
  /// From each target to the channels of its groups, if the kernel has any.
  std::optional<graph::Digraph> groups_;
  std::vector<bool> aliasesWritable_;
};

/// Finds the loops in which the value of a load can change from one iteration to the next.
class LoopWriters {
 public:
  struct Writer {
    /// `kTopScope` if there is no such loop.
    ScopeId loop;
    OpId op;
  };

  LoopWriters(const Kernel& kernel, const Scopes& scopes, const Channels& channels);

  /// The innermost loop around `scope` that holds a store to the very target of `load`.
  Writer direct(OpId load, ScopeId scope) const;
  /// The same, but a store to an alias of the target and any `asm` count too.
  Writer any(OpId load, ScopeId scope) const;

 private:
  void narrow(Writer& innermost, ChannelId channel, ScopeId scope) const;

  const Kernel* kernel_;
  const Scopes* scopes_;
  const Channels* channels_;
  /// From each channel to its writers within loops, in order, if the kernel has loops.
  std::optional<graph::Digraph> writers_;
};

}  // namespace causalcheck::kernel
