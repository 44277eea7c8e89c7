#include "analysis/kernel/channels.h"

#include <algorithm>

namespace causalcheck::kernel {

Channels::Channels(const Kernel& kernel) : kernel_(&kernel) {
  if (kernel.groups.empty()) return;
  aliasesWritable_.resize(kernel.ops.size());
  std::vector<graph::Edge> memberships;
  auto channel = static_cast<graph::Node>(firstGroup());
  for (const TargetGroup& group : kernel.groups) {
    const bool writable = std::ranges::any_of(
        group.members, [&](OpId member) { return kernel.ops[member].form == Form::WritableParam; });
    for (const OpId member : group.members) {
      memberships.push_back({member.index(), channel});
      if (writable) aliasesWritable_[member.index()] = true;
    }
    ++channel;
  }
  groups_.emplace(count(), memberships);
}

const TargetGroup* Channels::sharedGroup(OpId target, OpId other) const {
  const auto groups = groupsOf(target);
  const auto shared = std::ranges::find_first_of(groups, groupsOf(other));
  return shared == groups.end() ? nullptr : groupOf(ChannelId(*shared));
}

bool Channels::othersMayWrite(OpId target) const {
  switch (kernel_->ops[target].form) {
    case Form::RegisterStorage:
    case Form::ScalarParam: return false;
    case Form::ReadOnlyParam: return groups_ && aliasesWritable_[target.index()];
    default: return true;
  }
}

LoopWriters::LoopWriters(const Kernel& kernel, const Scopes& scopes, const Channels& channels)
    : kernel_(&kernel), scopes_(&scopes), channels_(&channels) {
  if (!scopes.hasLoops()) return;
  std::vector<graph::Edge> writes;
  for (const OpId op : kernel.ops.ids()) {
    const OpKind kind = kernel.ops[op].kind;
    if (kind != OpKind::Store && kind != OpKind::Asm) continue;
    if (scopes[scopes.of(op)].loop == kTopScope) continue;
    channels.forEach(op, [&](ChannelId channel, bool exclusive) {
      if (exclusive) writes.push_back({channel.index(), op.index()});
    });
  }
  writers_.emplace(channels.count(), writes);
}

void LoopWriters::narrow(Writer& innermost, ChannelId channel, ScopeId scope) const {
  const ScopeId loop = (*scopes_)[scope].loop;
  if (!writers_ || innermost.loop == loop) return;
  const auto consider = [&](graph::Node writer) {
    const ScopeId shared = (*scopes_)[scopes_->around(loop, OpId(writer))].loop;
    if (shared > innermost.loop) innermost = {shared, OpId(writer)};
  };
  // A scope that holds any writer holds one of the two nearest.
  const auto writers = writers_->successors(channel.index());
  const auto next = std::ranges::lower_bound(writers, (*scopes_)[loop].opener.index());
  if (next != writers.end()) consider(*next);
  if (next != writers.begin()) consider(*(next - 1));
}

LoopWriters::Writer LoopWriters::direct(OpId load, ScopeId scope) const {
  Writer innermost;
  narrow(innermost, Channels::ofTarget(kernel_->targetOf(load)), scope);
  return innermost;
}

LoopWriters::Writer LoopWriters::any(OpId load, ScopeId scope) const {
  Writer innermost = direct(load, scope);
  narrow(innermost, channels_->asms(), scope);
  if (!kernel_->usesFifo(load)) {
    channels_->forEachGroup(load, [&](ChannelId group, bool) { narrow(innermost, group, scope); });
  }
  return innermost;
}

}  // namespace causalcheck::kernel
