#include "causalcheck/model/scope.h"

#include <algorithm>
#include <limits>

namespace causalcheck::gpu::scope {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

}  // namespace

std::int64_t saturatedSum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? Limits::min() : Limits::max();
}

std::int64_t saturatedProduct(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) != (b < 0) ? Limits::min() : Limits::max();
}

bool Condition::holdsAt(std::int64_t baseValue) const {
  const std::int64_t value = variable.valueAt(baseValue);
  if (kind == Kind::Range) return low <= value && value < high;
  return value % modulus == floorMod(residue, modulus);
}

// Conditions nest no deeper than the JSON reader allows.
LaneMask Condition::filter(Lanes lanes, const Place& place, const Elector& elect) const {
  if (lanes.mask == 0) return 0;
  switch (kind) {
    case Kind::Range:
    case Kind::Modulo:
      if (variable.base == Variable::Base::Thread) return lanes.mask & threads.lanesOf(lanes.warp);
      return holdsAt(place.baseOf(variable)) ? lanes.mask : 0;
    case Kind::Elect: return laneBit(elect(lanes.mask));
    case Kind::All:
      for (const Condition& member : members) lanes.mask = member.filter(lanes, place, elect);
      return lanes.mask;
    case Kind::Any:
    case Kind::Not: break;
  }
  LaneMask satisfied = 0;
  for (const Condition& member : members) satisfied |= member.filter(lanes, place, elect);
  return kind == Kind::Any ? satisfied : lanes.mask & ~satisfied;
}

void Condition::collectComparisons(std::vector<const Condition*>& into) const {
  if (isComparison()) into.push_back(this);
  for (const Condition& member : members) member.collectComparisons(into);
}

std::int64_t Term::valueAt(std::int64_t baseValue) const {
  std::int64_t value = saturatedSum(variable.valueAt(baseValue), shift);
  if (divisor != 1) value = floorDiv(value, divisor);
  if (modulus != 0) value = floorMod(value, modulus);
  return saturatedProduct(value, factor);
}

bool Expression::isSameForWarp() const {
  return std::ranges::all_of(terms, &Variable::isSameForWarp, &Term::variable);
}

bool Design::elects() const {
  return std::ranges::any_of(statements, [](const Statement& statement) {
    return statement.condition && statement.condition->elects;
  });
}

}  // namespace causalcheck::gpu::scope
