#include "analysis/ptx/values/facts.h"

#include <algorithm>

// NOLINTBEGIN(misc-no-recursion): `Terms` bounds the size of a term
namespace causalcheck::ptx {
namespace {

/// Puts `replace(atom)` in place of each of the value's own atoms.
template <class Replace>
Value mapAtoms(Terms& terms, Value value, const Replace& replace) {
  Value result = value;
  for (const auto [id, factor] : terms.summands(value)) {
    const Value replacement = replace(id);
    if (replacement == terms.valueOf(id)) continue;
    result = terms.sum(terms.sum(result, terms.valueOf(id), -factor), replacement, factor);
  }
  return result;
}

}  // namespace

Value substitute(Terms& terms, Value value, const Bindings& bindings) {
  return mapAtoms(terms, value, [&](AtomId id) {
    if (const auto bound = bindings.find(id); bound != bindings.end()) return bound->second;
    std::array<Value, 3> operands = terms.atom(id).operands;
    for (Value& operand : operands) operand = substitute(terms, operand, bindings);
    return terms.rebuild(id, operands);
  });
}

Facts::Primitive Facts::primitiveOf(Value value) const {
  const std::int64_t stride = terms_->stride(value);
  const Value reduced = terms_->divideExactly({0, value.term}, stride);
  if (terms_->summands(value).front().factor > 0) return {reduced.term, stride};
  return {terms_->times(reduced, -1).term, -stride};
}

Range Facts::boundOn(TermId term) const {
  const auto found = std::ranges::lower_bound(bounds_, term, {}, &Bound::term);
  return found != bounds_.end() && found->term == term ? found->range : Range{};
}

/// floor(x / c) <= y says x < c * (y + 1), so that a trip count and its size share their bounds.
Value Facts::withoutDivision(Value question) const {
  if (!question.isSymbolic()) return question;
  question = terms_->divideExactly(question.plus(-1), terms_->stride(question)).plus(1);
  for (const auto [id, factor] : terms_->summands(question)) {
    const Atom& atom = terms_->atom(id);
    if (atom.kind != Atom::Kind::Floor || std::abs(factor) != 1) continue;
    const std::int64_t divisor = atom.operands[1].offset;
    const Value rest = terms_->sum(question, terms_->valueOf(id), -factor);
    const Value cleared = terms_->sum(terms_->times(rest, divisor), atom.operands[0], factor);
    const bool fits =
        Range::ofType(62, true).contains(Range{rest.offset, rest.offset} * Range{divisor, divisor});
    if (cleared.isUnknown() || !fits) break;
    return withoutDivision(cleared.plus(factor == 1 ? 1 - divisor : 0));
  }
  return question;
}

void Facts::assume(Value question, std::uint64_t time) {
  question = withoutDivision(question);
  if (!question.isSymbolic()) return;
  const auto [term, factor] = primitiveOf(question);
  const Wide limit = floorDivide(-Wide{question.offset}, std::abs(factor));
  auto bound = std::ranges::lower_bound(bounds_, term, {}, &Bound::term);
  if (bound == bounds_.end() || bound->term != term) bound = bounds_.insert(bound, {term});
  bound->range = bound->range.within(factor > 0 ? Range{.high = limit} : Range{.low = -limit});
  bound->time = time;
}

std::optional<bool> Facts::answer(Value question) const {
  for (const Value form : {question, withoutDivision(question)}) {
    const auto [low, high] = range(form);
    if (high <= 0 || low > 0) return high <= 0;
  }
  return std::nullopt;
}

Range Facts::range(Value value) const {
  if (!value.isSymbolic() || bounds_.empty()) return terms_->range(value);
  const Range offset{value.offset, value.offset};
  Range total = offset;
  for (const auto [id, factor] : terms_->summands(value)) {
    const auto& [a, b, c] = terms_->atom(id).operands;
    const Range own = terms_->range(id, {range(a), range(b), range(c)});
    total = total + own.within(boundOn(terms_->valueOf(id).term)) * Range{factor, factor};
  }
  const auto [term, factor] = primitiveOf(value);
  return total.within(terms_->range(value)).within(boundOn(term) * Range{factor, factor} + offset);
}

Value Facts::simplifyAtom(AtomId id) const {
  const Atom& atom = terms_->atom(id);
  // A load keeps its address as written, since facts about it are filed under that.
  if (atom.isLeaf()) return terms_->valueOf(id);
  std::array<Value, 3> operands = atom.operands;
  for (Value& operand : operands) operand = simplify(operand);
  const Value a = operands[0];
  if (atom.kind == Atom::Kind::NonPositive) {
    if (const std::optional<bool> known = answer(a)) return {*known ? 1 : 0};
  } else if (atom.kind == Atom::Kind::Zero) {
    const std::optional<bool> atMost = answer(a);
    const std::optional<bool> atLeast = answer(terms_->times(a, -1));
    if (atMost == false || atLeast == false) return {0};
    if (atMost && atLeast) return {1};
  } else if (atom.kind == Atom::Kind::Unsigned) {
    const std::optional<bool> isNegative = answer(a.plus(1));
    if (isNegative == false) return a;
    if (isNegative && atom.operation.bits < 64)
      return a.plus(std::int64_t{1} << atom.operation.bits);
  }
  return terms_->rebuild(id, operands);
}

Value Facts::simplify(Value value) const {
  if (!value.isSymbolic() || bounds_.empty()) return value;
  const Value simple = mapAtoms(*terms_, value, [&](AtomId id) { return simplifyAtom(id); });
  const auto [low, high] = range(simple);
  if (low == high && Range::ofType(64, true).contains({low, low}))
    return {static_cast<std::int64_t>(low)};
  return simple;
}

std::optional<Value> Facts::innerQuestion(Value value) const {
  for (const Summand summand : terms_->summands(value)) {
    const Atom& atom = terms_->atom(summand.atom);
    if (atom.isLeaf() || atom.kind == Atom::Kind::Opaque) continue;
    const Value a = atom.operands[0];
    if (const std::optional<Value> inner = innerQuestion(a)) return inner;
    std::vector<Value> own;
    if (atom.kind == Atom::Kind::NonPositive || atom.kind == Atom::Kind::Select) own = {a};
    if (atom.kind == Atom::Kind::Zero) own = {a, terms_->times(a, -1)};
    if (atom.kind == Atom::Kind::Unsigned) own = {a.plus(1)};
    for (const Value question : own) {
      if (!answer(question)) return question;
    }
  }
  return std::nullopt;
}

Value Facts::nextQuestion(Value value) const {
  return innerQuestion(value).value_or(value.plus(static_cast<std::int64_t>(-range(value).low)));
}

void Facts::forget(const std::function<bool(const Bound&)>& isStale) {
  std::erase_if(bounds_, isStale);
}

}  // namespace causalcheck::ptx
// NOLINTEND(misc-no-recursion)
