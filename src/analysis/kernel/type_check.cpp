#include "analysis/kernel/type_check.h"

#include <fmt/format.h>

#include "causalcheck/diag/rules/kernel.h"

namespace causalcheck::kernel {
namespace {

class TypeChecker {
 public:
  TypeChecker(const Kernel& kernel, FindingList& findings)
      : kernel_(&kernel), findings_(&findings), types_(kernel.ops.size()) {}

  void check(OpId op) {
    types_[op] = kernel_->ops[op].type;
    const auto operands = kernel_->operandsOf(op);
    switch (kernel_->ops[op].kind) {
      case OpKind::Load:
        needInteger(op, operands[1], "index");
        inherit(op, operands[0]);
        break;
      case OpKind::Store:
        needInteger(op, operands[2], "index");
        needSame(op, operands[0], operands[1]);
        break;
      case OpKind::Loop: needInteger(op, operands[0], "trip count"); break;
      case OpKind::Range:
        if (!operands.empty()) needInteger(op, operands[0], "length");
        break;
      case OpKind::If:
        if (types_[operands[0]].value_or(Type::Bool) != Type::Bool) {
          refuse(op, operands[0], "needs a boolean condition");
        }
        break;
      // A binary may be a comparison, so its result can have another type than its operands.
      case OpKind::Binary: needSame(op, operands[0], operands[1]); break;
      case OpKind::Mad:
      case OpKind::Stack:
      case OpKind::Index:
      case OpKind::Move:
        for (const OpId operand : operands) inherit(op, operand);
        break;
      default: break;
    }
  }

 private:
  void inherit(OpId op, OpId operand) {
    needSame(op, op, operand);
    if (!types_[op]) types_[op] = types_[operand];
  }

  void needSame(OpId op, OpId model, OpId operand) {
    const std::optional<Type> wanted = types_[model];
    if (!wanted || types_[operand].value_or(*wanted) == *wanted) return;
    refuse(op, operand, fmt::format("needs {}", nameOf(*wanted)));
  }

  void needInteger(OpId op, OpId operand, std::string_view role) {
    const Type type = types_[operand].value_or(Type::I32);
    if (type >= Type::I8 && type <= Type::U64) return;
    refuse(op, operand, fmt::format("needs an integer {}", role));
  }

  void refuse(OpId op, OpId operand, std::string_view demand) {
    Finding* finding = findings_->openPair(kKernelTypeMismatch, op, operand);
    if (finding == nullptr) return;
    finding->message =
        fmt::format("{} {}, but {} is {}", mention(*kernel_, op), demand,
                    mention(*kernel_, operand), nameOf(types_[operand].value_or(Type::Bool)));
  }

  const Kernel* kernel_;
  FindingList* findings_;
  IdVector<OpId, std::optional<Type>> types_;
};

}  // namespace

void checkTypes(const Kernel& kernel, FindingList& findings) {
  TypeChecker checker(kernel, findings);
  for (const OpId op : kernel.ops.ids()) checker.check(op);
}

}  // namespace causalcheck::kernel
