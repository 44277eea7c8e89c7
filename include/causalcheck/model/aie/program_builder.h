#pragma once

#include <utility>

#include "causalcheck/model/aie/program.h"

namespace causalcheck::aie {

/// Appends ops to a program. Arithmetic whose result is already known appends nothing.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Program& program) : program_(&program) {}

  Program& program() const { return *program_; }
  BodyId body() const { return body_; }
  Span span() const { return span_; }
  /// Where the following ops go, and the source position that they get.
  void setBody(BodyId body) { body_ = body; }
  void setSpan(Span span) { span_ = span; }

  void emit(Op::Action action);
  void assign(VariableId variable, Operand value) {
    emit(op::Compute{variable, Operator::Copy, value});
  }
  Operand compute(Operator op, Operand left, Operand right, int bits = 64);
  Operand add(Operand left, Operand right) { return compute(Operator::Add, left, right); }
  Operand multiply(Operand left, Operand right) { return compute(Operator::Multiply, left, right); }
  Operand select(Operand condition, Operand ifTrue, Operand ifFalse);
  /// Unknown for elements of 0 bits.
  Operand bytesOf(Operand elements, int elementBits);

 private:
  Program* program_;
  BodyId body_ = Program::kEntry;
  Span span_;
};

}  // namespace causalcheck::aie
