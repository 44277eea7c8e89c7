#include "causalcheck/analysis/kernel/precedence.h"

#include <algorithm>
#include <array>

#include "analysis/kernel/channels.h"

namespace causalcheck::kernel {
namespace {

struct ReasonText {
  std::string_view name;
  std::string_view meaning;
};

constexpr auto kReasonTexts = std::to_array<ReasonText>({
    {"header", "read-only params, writable params and local storages open the kernel, in turn"},
    {"def-use", "an operand precedes its user"},
    {"memory-order", "accesses to one target keep their order"},
    {"range-order", "ranges go by ascending axis"},
    {"control-order", "control ops keep their order"},
    {"no-sink", "an op stays ahead of every later loop and if"},
    {"after-close", "an op stays behind every scope that has ended"},
    {"storage-pin", "a storage stays in its scope, so that each iteration has a fresh one"},
    {"store-pin", "a store keeps its side of every control op"},
    {"loop-carried", "a load stays in a loop that stores to the memory it reads"},
    {"fifo-pin", "a pop stays in its scope, so that it happens equally often"},
    {"load-barrier", "a load keeps its side of every barrier"},
    {"load-asm", "a load keeps its side of every asm"},
    {"no-escape", "an op does not fall out of the end of its scope"},
    {"guard-pin", "an op that may fault stays behind what guards it"},
    {"asm-loop", "a load stays in a loop that holds an asm"},
    {"alias-order", "accesses to params that may alias keep their order, unless both are loads"},
    {"fifo-order", "accesses to ordered FIFOs keep their order"},
});
static_assert(kReasonTexts.size() == static_cast<std::size_t>(Reason::FifoOrder) + 1);

/// The nearest control ops that an op may not pass.
class Window {
 public:
  struct Limit {
    OpId op;
    Reason reason;
  };
  void keepAfter(std::optional<OpId> op, Reason reason) {
    if (op && (!after_ || after_->op < *op)) after_ = {*op, reason};
  }
  void keepBefore(std::optional<OpId> op, Reason reason) {
    if (op && (!before_ || *op < before_->op)) before_ = {*op, reason};
  }
  void keepBetween(std::optional<OpId> first, std::optional<OpId> last, Reason reason) {
    keepAfter(first, reason);
    keepBefore(last, reason);
  }
  const std::optional<Limit>& after() const { return after_; }
  const std::optional<Limit>& before() const { return before_; }

 private:
  std::optional<Limit> after_;
  std::optional<Limit> before_;
};

/// The control ops of one sort, with a cursor that follows the walk over the kernel.
class Landmarks {
 public:
  void add(OpId op) { ops_.push_back(op); }
  void pass() { ++passed_; }
  bool empty() const { return ops_.empty(); }
  std::optional<OpId> previous() const {
    return passed_ == 0 ? std::nullopt : std::optional(ops_[passed_ - 1]);
  }
  std::optional<OpId> next() const {
    return passed_ == ops_.size() ? std::nullopt : std::optional(ops_[passed_]);
  }

 private:
  std::vector<OpId> ops_;
  std::size_t passed_ = 0;
};

class PrecedenceBuilder {
 public:
  PrecedenceBuilder(const Kernel& kernel, const Scopes& scopes, RuleSet rules)
      : kernel_(&kernel),
        scopes_(&scopes),
        safe_(rules == RuleSet::Safe),
        channels_(kernel),
        writers_(kernel, scopes, channels_),
        lastAccess_(kernel.ops.size()),
        groupUses_(kernel.groups.size()) {}

  Precedence build() && {
    survey();
    const std::size_t expected =
        kernel_->operands.size() + (controls_.empty() ? 0 : 2 * kernel_->ops.size());
    result_.edges.reserve(expected);
    result_.reasons.reserve(expected);
    for (const OpId op : kernel_->ops.ids()) {
      const Op& code = kernel_->ops[op];
      if (belongsToHeader(code)) continue;
      for (const OpId operand : kernel_->operandsOf(op)) {
        if (!belongsToHeader(kernel_->ops[operand])) link(operand, op, Reason::DefUse);
      }
      if (code.isAccess()) orderAccess(op);
      if (code.isControl()) {
        chainControl(op);
      } else if (!controls_.empty()) {
        confine(op);
      }
    }
    orderRanges();
    return std::move(result_);
  }

 private:
  struct GroupUse {
    std::optional<OpId> writer;
    std::vector<OpId> readersSince;
  };

  void link(OpId from, OpId to, Reason reason) {
    result_.edges.push_back({from.index(), to.index()});
    result_.reasons.push_back(reason);
  }

  Landmarks& landmarksOf(const Op& control) {
    if (control.isOpener()) return openers_;
    if (control.isCloser()) return closers_;
    return control.kind == OpKind::Barrier ? barriers_ : asms_;
  }

  void survey() {
    Order writable;
    Order local;
    for (const OpId op : kernel_->ops.ids()) {
      const Op& code = kernel_->ops[op];
      if (code.isControl()) {
        controls_.add(op);
        landmarksOf(code).add(op);
      } else if (code.kind == OpKind::Range) {
        ranges_.push_back(op);
      } else if (code.kind == OpKind::Param) {
        (code.form == Form::WritableParam ? writable : result_.header).push_back(op);
      } else if (code.form == Form::LocalStorage) {
        local.push_back(op);
      }
    }
    result_.header.insert(result_.header.end(), writable.begin(), writable.end());
    result_.header.insert(result_.header.end(), local.begin(), local.end());
  }

  void chainControl(OpId op) {
    if (const auto previous = controls_.previous()) link(*previous, op, Reason::ControlOrder);
    controls_.pass();
    landmarksOf(kernel_->ops[op]).pass();
  }

  void orderAccess(OpId access) {
    std::optional<OpId>& last = lastAccess_[kernel_->targetOf(access)];
    if (last) link(*last, access, Reason::MemoryOrder);
    last = access;
    if (!safe_) return;
    channels_.forEachGroup(access, [&](ChannelId channel, bool exclusive) {
      const TargetGroup* group = channels_.groupOf(channel);
      const Reason reason =
          group->kind == TargetGroup::Kind::MayAlias ? Reason::AliasOrder : Reason::FifoOrder;
      GroupUse& use = groupUses_[static_cast<std::size_t>(group - kernel_->groups.data())];
      if (use.writer) link(*use.writer, access, reason);
      if (!exclusive) {
        use.readersSince.push_back(access);
        return;
      }
      for (const OpId reader : use.readersSince) link(reader, access, reason);
      use.readersSince.clear();
      use.writer = access;
    });
  }

  void keepIn(Window& window, ScopeId scope, Reason reason) const {
    if (scope == kTopScope) return;
    window.keepBetween((*scopes_)[scope].opener, (*scopes_)[scope].closer, reason);
  }

  void pinLoad(Window& window, OpId load) const {
    const ScopeId scope = scopes_->of(load);
    window.keepBetween(barriers_.previous(), barriers_.next(), Reason::LoadBarrier);
    window.keepBetween(asms_.previous(), asms_.next(), Reason::LoadAsm);
    if (kernel_->usesFifo(load)) {
      keepIn(window, safe_ ? scope : (*scopes_)[scope].loop, Reason::FifoPin);
      return;
    }
    const auto writer = safe_ ? writers_.any(load, scope) : writers_.direct(load, scope);
    keepIn(window, writer.loop,
           kernel_->ops[writer.op].kind == OpKind::Asm ? Reason::AsmLoop : Reason::LoopCarried);
    if (safe_) keepIn(window, (*scopes_)[scope].guard, Reason::GuardPin);
  }

  /// Where two rules give the same limit, the first names it, so the specific ones come first.
  void confine(OpId op) {
    const Op& code = kernel_->ops[op];
    Window window;
    if (code.kind == OpKind::Store) {
      window.keepBetween(controls_.previous(), controls_.next(), Reason::StorePin);
    } else if (code.kind == OpKind::Storage) {
      window.keepBetween(openers_.previous(), closers_.next(), Reason::StoragePin);
    } else if (code.kind == OpKind::Load) {
      pinLoad(window, op);
    } else if (code.canTrap && safe_) {
      keepIn(window, (*scopes_)[scopes_->of(op)].guard, Reason::GuardPin);
      window.keepAfter(asms_.previous(), Reason::GuardPin);
    }
    window.keepAfter(closers_.previous(), Reason::AfterClose);
    window.keepBefore(openers_.next(), Reason::NoSink);
    if (safe_) window.keepBefore(closers_.next(), Reason::NoEscape);
    if (const auto& limit = window.after()) link(limit->op, op, limit->reason);
    if (const auto& limit = window.before()) link(op, limit->op, limit->reason);
  }

  void orderRanges() {
    std::ranges::sort(ranges_, {},
                      [&](OpId range) { return std::pair(kernel_->details[range].axis, range); });
    for (std::size_t at = 1; at < ranges_.size(); ++at) {
      link(ranges_[at - 1], ranges_[at], Reason::RangeOrder);
    }
  }

  const Kernel* kernel_;
  const Scopes* scopes_;
  bool safe_;
  Channels channels_;
  LoopWriters writers_;
  IdVector<OpId, std::optional<OpId>> lastAccess_;
  std::vector<GroupUse> groupUses_;
  Landmarks controls_;
  Landmarks openers_;
  Landmarks closers_;
  Landmarks barriers_;
  Landmarks asms_;
  std::vector<OpId> ranges_;
  Precedence result_;
};

}  // namespace

std::string_view nameOf(Reason reason) {
  return kReasonTexts[static_cast<std::size_t>(reason)].name;
}

std::string_view meaningOf(Reason reason) {
  return kReasonTexts[static_cast<std::size_t>(reason)].meaning;
}

Precedence precedenceOf(const Kernel& kernel, const Scopes& scopes, RuleSet rules) {
  return PrecedenceBuilder(kernel, scopes, rules).build();
}

}  // namespace causalcheck::kernel
