#include "analysis/kernel/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/kernel/finding_list.h"
#include "causalcheck/diag/picture.h"
#include "causalcheck/diag/rules/kernel.h"

namespace causalcheck::kernel {
namespace {

/// Bounds on following operands, which keep the cost of one finding constant.
constexpr std::size_t kMaxChainedOps = 8;
constexpr std::size_t kMaxOperandsTried = 16;

/// Puts one violation into words.
class Narrator {
 public:
  Narrator(const Trial& trial, const Violation& violation)
      : trial_(&trial), kernel_(&trial.kernel), violation_(violation) {}

  std::string message() const {
    if (violation_.crosser) {
      return fmt::format("{} {} {}, {}", named(crosser()), left() ? "left" : "entered",
                         named(scope().opener), crossingHarm());
    }
    return fmt::format("{} runs before {}, {}", named(violation_.later), named(violation_.earlier),
                       swapHarm());
  }

  void fill(Finding& finding) {
    finding.message = message();
    if (violation_.crosser) {
      finding.subjects =
          namesOf(*kernel_, {crosser(), scope().opener, violation_.third.value_or(crosser())});
      tellCrossing();
    } else {
      finding.subjects = namesOf(*kernel_, {violation_.later, violation_.earlier});
      tellSwap();
    }
    for (const auto& [op, text] : story_) {
      const OpDetails& details = kernel_->details[op];
      finding.witness.push_back({std::string(details.name), text, details.span});
    }
    if (const TargetGroup* group = declaredGroup()) {
      finding.notes.push_back({group->span, group->kind == TargetGroup::Kind::MayAlias
                                                ? "these params may alias"
                                                : "the order of these FIFOs matters"});
    }
    if (finding.certainty == Certainty::Possible) {
      finding.assumptions.push_back(guess());
    }
  }

  /// The ops of the witness in both orders, side by side. Call it after `fill`.
  Picture picture() const {
    std::vector<OpId> ops{violation_.earlier, violation_.later};
    for (const auto& step : story_) ops.push_back(step.first);
    if (violation_.crosser) ops.insert(ops.end(), {scope().opener, scope().closer});
    std::ranges::sort(ops);
    ops.erase(std::unique(ops.begin(), ops.end()), ops.end());

    Picture picture{.layout = Picture::Layout::Lanes, .lanes = {"before", "after"}};
    picture.title = ruleOf(violation_.breach).id;
    drawLane(picture, ops, 0);
    std::ranges::sort(ops, {}, [&](OpId op) { return trial_->position[op]; });
    drawLane(picture, ops, 1);
    return picture;
  }

  /// The fact that links the two accesses at fault, if they have different targets.
  const TargetGroup* declaredGroup() const {
    const bool stale = violation_.breach == Breach::StaleLoad;
    if (!stale && violation_.breach != Breach::AliasHazard &&
        violation_.breach != Breach::FifoOrder) {
      return nullptr;
    }
    const OpId one = stale ? crosser() : violation_.earlier;
    const OpId other = stale ? third() : violation_.later;
    if (!kernel_->ops[other].isAccess() || kernel_->targetOf(one) == kernel_->targetOf(other)) {
      return nullptr;
    }
    return trial_->channels.sharedGroup(kernel_->targetOf(one), kernel_->targetOf(other));
  }

 private:
  std::string named(OpId op) const { return mention(*kernel_, op); }
  std::string_view nameOfOp(OpId op) const { return kernel_->details[op].name; }
  std::string_view targetName(OpId access) const { return nameOfOp(kernel_->targetOf(access)); }
  bool is(OpId op, OpKind kind) const { return kernel_->ops[op].kind == kind; }
  OpId crosser() const { return violation_.crosser.value_or(OpId()); }
  OpId third() const { return violation_.third.value_or(OpId()); }

  ScopeId scopeId() const {
    const OpId bracket = violation_.otherThan(crosser());
    return kernel_->ops[bracket].isOpener() ? trial_->scopes.bodyOf(bracket)
                                            : trial_->scopes.of(bracket);
  }
  const Scope& scope() const { return trial_->scopes[scopeId()]; }
  bool left() const { return trial_->scopes.holds(scopeId(), crosser()); }

  /// What has to be true for a possible fault to happen.
  std::string guess() const {
    const OpId op = violation_.crosser.value_or(violation_.later);
    if (violation_.breach == Breach::RacyLoad) {
      return fmt::format(
          "The last iteration skips the barrier, and another thread then writes `{}`.",
          targetName(op));
    }
    if (violation_.breach == Breach::DivergentWmma) {
      return fmt::format("The threads of some warp disagree at {}.", named(scope().opener));
    }
    return fmt::format("The {} can fault in the cases that its guard used to exclude.", named(op));
  }

  /// What an op does, as far as orders care.
  std::string deed(OpId op) const {
    const bool fifo = kernel_->usesFifo(op);
    switch (kernel_->ops[op].kind) {
      case OpKind::Load: return fmt::format("{} `{}`", fifo ? "pops" : "reads", targetName(op));
      case OpKind::Store:
        return fmt::format("{} `{}`", fifo ? "pushes to" : "writes", targetName(op));
      case OpKind::Barrier: return "orders the accesses of all threads of the group";
      case OpKind::Asm: return "may have any effect";
      case OpKind::Storage: return "declares memory";
      case OpKind::Loop:
      case OpKind::If: return "opens a scope";
      case OpKind::EndLoop:
      case OpKind::EndIf: return "ends " + named(trial_->scopes[trial_->scopes.of(op)].opener);
      default: break;
    }
    if (violation_.breach == Breach::DivergentWmma) return "needs every thread of its warp";
    return kernel_->ops[op].canTrap ? "can trap" : "gives a value";
  }

  std::string crossingHarm() const {
    const OpId op = crosser();
    switch (violation_.breach) {
      case Breach::Nesting: return "so the scopes nest differently";
      case Breach::OutOfScope:
        return left()
                   ? fmt::format("outside which its operand `{}` is not visible", nameOfOp(third()))
                   : fmt::format("which hides it from its user, {}", named(third()));
      case Breach::EffectMoved:
        return kernel_->usesFifo(op) ? fmt::format("which changes how often it {}", deed(op))
                                     : "which changes how often it runs";
      case Breach::StorageMoved:
        return left() ? "so the iterations now share one instance"
                      : "so each iteration now has its own instance";
      case Breach::StaleLoad:
        return fmt::format(
            "where {} {}{}, so it may read another value", named(third()), deed(third()),
            declaredGroup() != nullptr ? fmt::format(", which may alias `{}`", targetName(op))
                                       : "");
      case Breach::RacyLoad:
        return fmt::format("which may skip {}, so it may race with a later write to `{}`",
                           named(third()), targetName(op));
      case Breach::DivergentWmma: return "where only some threads of its warp may reach it";
      default:
        return fmt::format("{}so it may {} where it did not run before",
                           is(scope().opener, OpKind::Loop) ? "which may run zero times, " : "",
                           is(op, OpKind::Load) ? "fault" : "trap");
    }
  }

  std::string swapHarm() const {
    const OpId earlier = violation_.earlier;
    const OpId later = violation_.later;
    switch (violation_.breach) {
      case Breach::Nesting: return "so it no longer " + deed(later);
      case Breach::UseBeforeDef: return "which it uses";
      case Breach::MemoryHazard: return "which " + deed(earlier) + " and has to come first";
      case Breach::AliasHazard:
        return fmt::format("but `{}` may alias `{}`", targetName(later), targetName(earlier));
      case Breach::FifoOrder:
        return fmt::format("but the order of FIFOs `{}` and `{}` matters", targetName(earlier),
                           targetName(later));
      case Breach::FenceCrossed:
        return is(earlier, OpKind::Asm) || is(later, OpKind::Asm)
                   ? "but an asm may have any effect"
                   : "but a barrier orders what the threads share";
      case Breach::UnguardedTrap: return "which may be what keeps it from trapping";
      default:
        return fmt::format("against zyx's `{}` rule: {}", nameOf(violation_.reason),
                           meaningOf(violation_.reason));
    }
  }

  void say(OpId op, std::string_view text) {
    story_.emplace_back(op, fmt::format("{} {}", named(op), text));
  }

  void tellOutcome() {
    say(violation_.later,
        fmt::format("is scheduled at position {}, ahead of {} at position {}",
                    trial_->position[violation_.later] + 1, named(violation_.earlier),
                    trial_->position[violation_.earlier] + 1));
  }

  /// The values that `later` depends on through `earlier` and now precedes too, the oldest first.
  void tellOperandChain() {
    std::vector<OpId> chain{violation_.later, violation_.earlier};
    while (chain.size() < kMaxChainedOps) {
      auto operands = kernel_->operandsOf(chain.back());
      operands = operands.first(std::min(operands.size(), kMaxOperandsTried));
      const auto passed = std::ranges::find_if(operands, [&](OpId operand) {
        return trial_->position[operand] > trial_->position[violation_.later];
      });
      if (passed == operands.end()) break;
      chain.push_back(*passed);
    }
    say(chain.back(), "gives a value");
    for (std::size_t at = chain.size() - 1; at-- > 0;) {
      say(chain[at], fmt::format("uses `{}`", nameOfOp(chain[at + 1])));
    }
  }

  void tellSwap() {
    if (violation_.breach == Breach::UseBeforeDef) {
      tellOperandChain();
    } else if (violation_.breach >= Breach::RangeOrder) {
      say(violation_.earlier, "has to come first");
    } else {
      say(violation_.earlier, deed(violation_.earlier));
      say(violation_.later, "then " + deed(violation_.later));
    }
    tellOutcome();
  }

  void tellCrossing() {
    const OpId op = crosser();
    const bool hidden = violation_.breach == Breach::OutOfScope;
    if (hidden) {
      const auto [value, user] = left() ? std::pair(third(), op) : std::pair(op, third());
      say(value, "gives a value");
      say(user, fmt::format("uses `{}`", nameOfOp(value)));
      say(scope().closer,
          fmt::format("{}, and with it the life of `{}`", deed(scope().closer), nameOfOp(value)));
    } else {
      say(scope().opener,
          is(scope().opener, OpKind::Loop) ? "repeats its body" : "runs its body on a condition");
      say(op, fmt::format("{}, {} that body", deed(op), left() ? "within" : "outside"));
      if (violation_.third) say(third(), deed(third()) + ", within that body");
    }
    tellOutcome();
  }

  /// The first lane carries the steps that tell the dependence, the second the last step.
  void drawLane(Picture& picture, const std::vector<OpId>& ops, std::uint32_t lane) const {
    const auto base = static_cast<std::uint32_t>(picture.nodes.size());
    const auto nodeOf = [&](OpId op) {
      return base + static_cast<std::uint32_t>(std::ranges::find(ops, op) - ops.begin());
    };
    for (const OpId op : ops) {
      picture.nodes.push_back(
          {.label = codeOf(*kernel_, op),
           .detail =
               fmt::format("position {}", (lane == 0 ? op.index() : trial_->position[op]) + 1),
           .column = lane,
           .row = nodeOf(op) - base});
    }
    const auto lastStep = static_cast<std::uint32_t>(story_.size() - 1);
    const auto emphasis = lane == 0 ? Picture::Emphasis::Involved : Picture::Emphasis::Fault;
    for (std::uint32_t step = lane == 0 ? 0 : lastStep; step < lastStep + lane; ++step) {
      picture.nodes[nodeOf(story_[step].first)].step = step;
    }
    picture.nodes[nodeOf(violation_.earlier)].emphasis = emphasis;
    picture.nodes[nodeOf(violation_.later)].emphasis = emphasis;
    picture.edges.push_back({.from = nodeOf(violation_.earlier),
                             .to = nodeOf(violation_.later),
                             .label = lane == 0 ? "must precede" : "broken",
                             .emphasis = emphasis,
                             .step = lane == 0 ? std::nullopt : std::optional(lastStep)});
  }

  const Trial* trial_;
  const Kernel* kernel_;
  Violation violation_;
  std::vector<std::pair<OpId, std::string>> story_;
};

}  // namespace

const Rule& ruleOf(Breach breach) {
  static constexpr std::array kRules{
      &kKernelNesting,     &kKernelUseBeforeDef,  &kKernelOutOfScope,    &kKernelMemoryHazard,
      &kKernelEffectMoved, &kKernelStorageMoved,  &kKernelFenceCrossed,  &kKernelStaleLoad,
      &kKernelAliasHazard, &kKernelFifoOrder,     &kKernelUnguardedLoad, &kKernelUnguardedTrap,
      &kKernelRacyLoad,    &kKernelDivergentWmma, &kKernelRangeOrder,    &kKernelZyxPolicy};
  static_assert(kRules.size() == static_cast<std::size_t>(Breach::Policy) + 1);
  return *kRules[static_cast<std::size_t>(breach)];
}

Certainty certaintyOf(const Trial& trial, const Violation& violation) {
  if (violation.breach >= Breach::UnguardedLoad && violation.breach < Breach::RangeOrder) {
    return Certainty::Possible;
  }
  const bool needsFact = Narrator(trial, violation).declaredGroup() != nullptr;
  return needsFact ? Certainty::SomeOrder : Certainty::Always;
}

std::string messageOf(const Trial& trial, const Violation& violation) {
  return Narrator(trial, violation).message();
}

void explain(const Trial& trial, const Violation& violation, bool draw, Finding& finding) {
  Narrator narrator(trial, violation);
  narrator.fill(finding);
  if (draw) finding.picture = std::make_shared<Picture>(narrator.picture());
}

}  // namespace causalcheck::kernel
