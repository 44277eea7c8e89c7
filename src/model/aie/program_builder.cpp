#include "causalcheck/model/aie/program_builder.h"

namespace causalcheck::aie {

void ProgramBuilder::emit(Op::Action action) {
  program_->bodies[body_].push_back({span_, std::move(action)});
}

Operand ProgramBuilder::compute(Operator op, Operand left, Operand right, int bits) {
  if (op == Operator::Add || op == Operator::Multiply) {
    if (left.constant()) std::swap(left, right);
    if (right == Operand::of(op == Operator::Add ? 0 : 1)) return left;
    if (op == Operator::Multiply && right == Operand::of(0)) return right;
  }
  if (left.isUnknown() || right.isUnknown()) return Operand::unknown();
  if (left.constant() && right.constant()) {
    const auto value = evaluate(op, left.value, right.value, bits);
    return value ? Operand::of(*value) : Operand::unknown();
  }
  const VariableId result = program_->addVariable();
  emit(op::Compute{result, op, left, right, bits});
  return Operand::of(result);
}

Operand ProgramBuilder::select(Operand condition, Operand ifTrue, Operand ifFalse) {
  if (ifTrue == ifFalse) return ifTrue;
  if (condition.isUnknown()) return condition;
  if (condition.constant()) return condition.value != 0 ? ifTrue : ifFalse;
  const VariableId result = program_->addVariable();
  emit(op::Select{result, condition, ifTrue, ifFalse});
  return Operand::of(result);
}

Operand ProgramBuilder::bytesOf(Operand elements, int elementBits) {
  if (elementBits == 0) return Operand::unknown();
  if (elementBits % 8 == 0) return multiply(elements, Operand::of(elementBits / 8));
  return compute(Operator::Divide, multiply(elements, Operand::of(elementBits)), Operand::of(8));
}

}  // namespace causalcheck::aie
