#include "causalcheck/analysis/kernel/well_formed.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/kernel/finding_list.h"
#include "analysis/kernel/type_check.h"
#include "causalcheck/diag/rules/kernel.h"

namespace causalcheck::kernel {
namespace {

class FormChecker {
 public:
  explicit FormChecker(const Kernel& kernel) : kernel_(&kernel), findings_(kernel) {}

  WellFormedness run() && {
    checkBalance();
    if (findings_.size() == 0) scopes_.emplace(*kernel_);
    for (const OpId op : kernel_->ops.ids()) checkOperands(op);
    if (findings_.size() == 0) {
      checkTypes(*kernel_, findings_);
    } else {
      scopes_.reset();
    }
    for (const OpId op : kernel_->ops.ids()) {
      if (kernel_->ops[op].kind == OpKind::Store) checkWritable(op);
      if (kernel_->ops[op].kind == OpKind::Range) checkRange(op);
    }
    checkSomeStore();
    return {std::move(findings_).take(), std::move(scopes_)};
  }

 private:
  /// `text` has `{0}` for `op` and `{1}` for `other`.
  Finding* report(const Rule& rule, OpId op, OpId other, std::string_view text) {
    Finding* finding = findings_.openPair(rule, op, other);
    if (finding != nullptr) {
      finding->message =
          fmt::format(fmt::runtime(text), mention(*kernel_, op), mention(*kernel_, other));
    }
    return finding;
  }

  /// Stops at the first fault, since one lost closer puts all later ones out of step.
  void checkBalance() {
    std::vector<OpId> open;
    for (const OpId op : kernel_->ops.ids()) {
      const Op& code = kernel_->ops[op];
      if (code.isOpener()) open.push_back(op);
      if (!code.isCloser()) continue;
      if (open.empty()) {
        report(kKernelUnbalancedScope, op, op, "{0} has no scope to close");
        return;
      }
      if ((kernel_->ops[open.back()].kind == OpKind::Loop) != (code.kind == OpKind::EndLoop)) {
        report(kKernelUnbalancedScope, op, open.back(), "{0} cannot close {1}");
        return;
      }
      open.pop_back();
    }
    if (!open.empty()) {
      report(kKernelUnbalancedScope, open.back(), open.back(), "{0} is never closed");
    }
  }

  void checkOperands(OpId op) {
    bool isTarget = kernel_->ops[op].isAccess();
    for (const OpId operand : kernel_->operandsOf(op)) {
      const Op& code = kernel_->ops[operand];
      if (std::exchange(isTarget, false) && !code.isMemory()) {
        report(kKernelBadTarget, op, operand, "{0} targets {1}, which is no param or storage");
      } else if (!code.givesValue()) {
        report(kKernelNotAValue, op, operand, "{0} uses {1}, which gives no value");
      } else if (operand >= op) {
        report(kKernelForwardReference, op, operand,
               operand == op ? "{0} uses itself" : "{0} uses {1}, which is defined later");
      } else if (scopes_) {
        checkVisible(*scopes_, op, operand);
      }
    }
  }

  void checkVisible(const Scopes& scopes, OpId op, OpId operand) {
    const ScopeId home =
        kernel_->ops[operand].isOpener() ? scopes.bodyOf(operand) : scopes.of(operand);
    if (scopes.holds(home, op)) return;
    Finding* finding =
        report(kKernelOperandNotVisible, op, operand, "{0} uses {1}, whose scope has ended");
    if (finding == nullptr) return;
    finding->notes.push_back({kernel_->details[scopes[home].closer].span,
                              mention(*kernel_, scopes[home].opener) + " ends here"});
  }

  void checkWritable(OpId store) {
    const OpId target = kernel_->targetOf(store);
    const Form form = kernel_->ops[target].form;
    if (form == Form::ReadOnlyParam || form == Form::ScalarParam) {
      report(kKernelReadOnlyStore, store, target, "{0} writes to {1}, which is read-only");
      // Orders are judged on the promise that such a param never changes.
      scopes_.reset();
    }
  }

  void checkRange(OpId range) {
    const Form form = kernel_->ops[range].form;
    const std::uint32_t axis = kernel_->details[range].axis;
    if (form != Form::WarpRange) {
      const auto [first, isNew] = rangeOfAxis_.try_emplace({form, axis}, range);
      if (isNew) return;
      report(kKernelDuplicateAxis, range, first->second,
             fmt::format("{{0}} takes {} axis {}, which {{1}} has already", nameOf(form), axis));
      return;
    }
    const OpId local = kernel_->operandsOf(range).front();
    if (kernel_->ops[local].form != Form::LocalRange) {
      report(kKernelBadWarpRange, range, local, "warp {0} refers to {1}, which is no local range");
    } else if (kernel_->details[local].axis != axis) {
      report(kKernelBadWarpRange, range, local,
             fmt::format("warp {{0}} has axis {}, but local {{1}} has axis {}", axis,
                         kernel_->details[local].axis));
    }
  }

  void checkSomeStore() {
    const auto isStore = [](const Op& op) { return op.kind == OpKind::Store; };
    if (std::ranges::any_of(kernel_->ops, isStore)) return;
    findings_.open(kKernelNoStore, OpId(), kernel_->span)->message = "the kernel has no store";
  }

  const Kernel* kernel_;
  FindingList findings_;
  std::optional<Scopes> scopes_;
  std::map<std::pair<Form, std::uint32_t>, OpId> rangeOfAxis_;
};

}  // namespace

WellFormedness checkWellFormed(const Kernel& kernel) { return FormChecker(kernel).run(); }

}  // namespace causalcheck::kernel
