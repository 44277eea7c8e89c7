#include <array>

#include "input/mlir/aie/affine.h"
#include "input/mlir/aie/program_reader.h"

namespace causalcheck::aie {
namespace {

/// Nothing for a type that is no integer of at most 64 bits.
std::optional<int> widthOf(const Node* type) {
  const auto bits = type != nullptr ? mlir::integerBits(type->text()) : std::nullopt;
  return bits <= 64 ? bits : std::nullopt;
}

/// The type of the first operand. The `index` dialect leaves it out.
std::optional<int> operandWidth(const Operation& op) {
  bool afterColon = false;
  for (const Node& node : op.node()) {
    if (afterColon)
      return widthOf(node.is(Kind::Parens) && node.next() != &node + 1 ? &node + 1 : &node);
    afterColon = node.isMark(":");
  }
  return 64;
}

Operand readConstant(const Operation& op) {
  const Node* literal = op.field("value", Kind::Number);
  if (literal == nullptr) literal = op.token(Kind::Word);
  const auto value = literal != nullptr ? literal->integer() : std::nullopt;
  const auto bits = op.isGeneric() ? widthOf(op.lastType()) : operandWidth(op);
  return value && bits ? Operand::of(*evaluate(Operator::Copy, *value, 0, *bits))
                       : Operand::unknown();
}

}  // namespace

SsaValue ProgramReader::readArithmetic(const Operation& op, OpInfo info) {
  static constexpr std::array<std::string_view, 10> kPredicates{"eq",  "ne",  "slt", "sle", "sgt",
                                                                "sge", "ult", "ule", "ugt", "uge"};
  switch (info.kind) {
    case OpKind::Constant: return SsaValue::of(readConstant(op));
    case OpKind::Compare:
      info.op = static_cast<Operator>(
          static_cast<int>(Operator::Equal) +
          file_.choice(op, op.field(op.name()[0] == 'i' ? "pred" : "predicate", Kind::Word),
                       kPredicates));
      [[fallthrough]];
    case OpKind::Binary: {
      const Operand left = requiredNumber(op, op.operand(0), "two operands");
      const Operand right = requiredNumber(op, op.operand(1), "two operands");
      const auto bits = operandWidth(op);
      return SsaValue::of(bits ? builder_.compute(info.op, left, right, *bits)
                               : Operand::unknown());
    }
    case OpKind::Select: return readSelect(op);
    case OpKind::SignedCast:
    case OpKind::UnsignedCast: return SsaValue::of(readCast(op, info.kind == OpKind::SignedCast));
    default:
      return SsaValue::of(
          combine(info.kind == OpKind::AffineMin ? Operator::Min : Operator::Max,
                  applyAffine(op, op.field("map", Kind::Opaque), op.tokens(Kind::Value))));
  }
}

Operand ProgramReader::readCast(const Operation& op, bool isSigned) {
  Operand value = requiredNumber(op, op.operand(0), "an operand");
  if (value.lock()) return value;
  const auto from = operandWidth(op);
  const auto to = widthOf(op.lastType());
  if (!from || !to) return Operand::unknown();
  if (*to < *from) return builder_.compute(Operator::Copy, value, Operand::of(0), *to);
  if (*to == *from || isSigned == (*from != 1)) return value;
  // One bit is kept as 0 or 1, and anything wider sign-extended.
  if (isSigned) return builder_.compute(Operator::Subtract, Operand::of(0), value);
  const std::uint64_t ones = (std::uint64_t{1} << static_cast<unsigned>(*from)) - 1;
  return builder_.compute(Operator::And, value, Operand::of(static_cast<std::int64_t>(ones)));
}

SsaValue ProgramReader::readSelect(const Operation& op) {
  const Operand condition = requiredNumber(op, op.operand(0), "a condition");
  SsaValue result = context_.value(op, op.operand(1));
  const SsaValue other = context_.value(op, op.operand(2));
  if (result.kind != other.kind || (!result.isMemory() && result.kind != SsaValue::Kind::Number)) {
    return {};
  }
  result.number = builder_.select(condition, result.number, other.number);
  result.offset = builder_.select(condition, result.offset, other.offset);
  return result;
}

Operand ProgramReader::combine(Operator op, std::span<const Operand> values) {
  if (values.empty()) return Operand::unknown();
  Operand result = values.front();
  for (const Operand value : values.subspan(1)) result = builder_.compute(op, result, value);
  return result;
}

std::vector<Operand> ProgramReader::applyAffine(const Operation& op, const Node* map,
                                                std::span<const Node* const> inputs) {
  return computeAffine(file_.require(op, map, "an affine map").text(), numbersOf(op, inputs),
                       context_.scope, builder_);
}

}  // namespace causalcheck::aie
