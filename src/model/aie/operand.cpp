#include "causalcheck/model/aie/operand.h"

#include <algorithm>

namespace causalcheck::aie {
namespace {

/// One value seen both ways.
struct Bits {
  std::int64_t asSigned;
  std::uint64_t asUnsigned;
};

Bits cut(std::uint64_t value, int bits) {
  const auto unused = static_cast<unsigned>(64 - bits);
  return {static_cast<std::int64_t>(value << unused) >> unused, (value << unused) >> unused};
}

std::uint64_t divideSigned(Operator op, std::int64_t left, std::int64_t right) {
  // The one quotient that overflows.
  if (right == -1) return op == Operator::Remainder ? 0 : 0 - static_cast<std::uint64_t>(left);
  const std::int64_t rest = left % right;
  if (op == Operator::Remainder) return static_cast<std::uint64_t>(rest);
  std::int64_t quotient = left / right;
  const bool negative = (left < 0) != (right < 0);
  if (rest != 0 && op == Operator::DivideFloor && negative) --quotient;
  if (rest != 0 && op == Operator::DivideCeiling && !negative) ++quotient;
  return static_cast<std::uint64_t>(quotient);
}

bool compare(Operator op, Bits a, Bits b) {
  const auto order =
      op >= Operator::LessUnsigned ? a.asUnsigned <=> b.asUnsigned : a.asSigned <=> b.asSigned;
  switch (op) {
    case Operator::Equal: return std::is_eq(order);
    case Operator::NotEqual: return std::is_neq(order);
    case Operator::Less:
    case Operator::LessUnsigned: return std::is_lt(order);
    case Operator::LessEqual:
    case Operator::LessEqualUnsigned: return std::is_lteq(order);
    case Operator::Greater:
    case Operator::GreaterUnsigned: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
}

std::uint64_t calculate(Operator op, Bits a, Bits b) {
  switch (op) {
    case Operator::Copy: return a.asUnsigned;
    case Operator::Add: return a.asUnsigned + b.asUnsigned;
    case Operator::Subtract: return a.asUnsigned - b.asUnsigned;
    case Operator::Multiply: return a.asUnsigned * b.asUnsigned;
    case Operator::DivideUnsigned: return a.asUnsigned / b.asUnsigned;
    case Operator::RemainderUnsigned: return a.asUnsigned % b.asUnsigned;
    case Operator::Min: return static_cast<std::uint64_t>(std::min(a.asSigned, b.asSigned));
    case Operator::MinUnsigned: return std::min(a.asUnsigned, b.asUnsigned);
    case Operator::Max: return static_cast<std::uint64_t>(std::max(a.asSigned, b.asSigned));
    case Operator::MaxUnsigned: return std::max(a.asUnsigned, b.asUnsigned);
    case Operator::And: return a.asUnsigned & b.asUnsigned;
    case Operator::Or: return a.asUnsigned | b.asUnsigned;
    case Operator::Xor: return a.asUnsigned ^ b.asUnsigned;
    case Operator::ShiftLeft: return a.asUnsigned << b.asUnsigned;
    case Operator::ShiftRight: return static_cast<std::uint64_t>(a.asSigned >> b.asUnsigned);
    case Operator::ShiftRightUnsigned: return a.asUnsigned >> b.asUnsigned;
    default: return divideSigned(op, a.asSigned, b.asSigned);
  }
}

}  // namespace

std::optional<std::int64_t> evaluate(Operator op, std::int64_t left, std::int64_t right, int bits) {
  const Bits a = cut(static_cast<std::uint64_t>(left), bits);
  const Bits b = cut(static_cast<std::uint64_t>(right), bits);
  if (op >= Operator::Equal) return compare(op, a, b) ? 1 : 0;
  const bool divides = op >= Operator::Divide && op <= Operator::RemainderUnsigned;
  if (divides && b.asUnsigned == 0) return std::nullopt;
  if (op >= Operator::ShiftLeft && b.asUnsigned >= static_cast<unsigned>(bits)) return std::nullopt;
  const Bits result = cut(calculate(op, a, b), bits);
  return bits == 1 ? static_cast<std::int64_t>(result.asUnsigned) : result.asSigned;
}

}  // namespace causalcheck::aie
