#include "analysis/ptx/values/pattern.h"

#include <algorithm>

// NOLINTBEGIN(misc-no-recursion): `Terms` bounds the size of a term
namespace causalcheck::ptx {
namespace {

constexpr Wide kMostPeriods = Wide{1} << 40U;

/// The summands of `value` whose atom is not in `other`.
std::vector<Summand> ownSummands(const Terms& terms, Value value, Value other) {
  std::vector<Summand> own;
  for (const Summand summand : terms.summands(value)) {
    const std::span<const Summand> theirs = terms.summands(other);
    if (std::ranges::find(theirs, summand.atom, &Summand::atom) == theirs.end())
      own.push_back(summand);
  }
  return own;
}

bool areCounterparts(const Terms& terms, std::span<const Summand> ours,
                     std::span<const Summand> theirs) {
  return std::ranges::equal(ours, theirs, [&](Summand a, Summand b) {
    const Atom& first = terms.atom(a.atom);
    const Atom& second = terms.atom(b.atom);
    const bool hasFixedOperands =
        first.kind == Atom::Kind::Floor || first.kind == Atom::Kind::Scale;
    return a.factor == b.factor && first.kind == second.kind &&
           first.operation == second.operation &&
           (!hasFixedOperands || std::ranges::equal(std::span(first.operands).subspan(1),
                                                    std::span(second.operands).subspan(1)));
  });
}

}  // namespace

Pattern::Pattern(Terms& terms)
    : terms_(&terms),
      counter_(terms.summands(terms.fresh({0, kMostPeriods})).front().atom),
      origin_{{counter_, {}}} {}

Value Pattern::widen(Value before, Value now) {
  if (before == now) return now;
  if (before.isUnknown() || now.isUnknown()) return kUnknown;
  const std::int64_t change = wrappingAdd(now.offset, wrappingMultiply(before.offset, -1));
  const auto [entry, isNew] = widened_.try_emplace({before.term, now.term, change});
  if (isNew) {
    entry->second = terms_->fresh();
    origin_[terms_->summands(entry->second).front().atom] = {0, now.term};
  }
  return entry->second.plus(now.offset);
}

Value Pattern::extrapolate(Value before, Value now) {
  if (before == now || before.isUnknown() || now.isUnknown()) return widen(before, now);
  const std::vector<Summand> gone = ownSummands(*terms_, before, now);
  const std::vector<Summand> come = ownSummands(*terms_, now, before);
  if (!areCounterparts(*terms_, gone, come)) return widen(before, now);
  Value result = now;
  Value change = terms_->sum(now, before, -1);
  for (std::size_t at = 0; at < come.size(); ++at) {
    const Value old = terms_->valueOf(gone[at].atom);
    const Value current = terms_->valueOf(come[at].atom);
    std::array<Value, 3> operands = terms_->atom(come[at].atom).operands;
    for (std::size_t index = 0; index < operands.size(); ++index) {
      operands[index] = extrapolate(terms_->atom(gone[at].atom).operands[index], operands[index]);
    }
    const Value general = terms_->rebuild(come[at].atom, operands);
    result = terms_->sum(result, terms_->sum(general, current, -1), come[at].factor);
    change = terms_->sum(change, terms_->sum(old, current, -1), come[at].factor);
  }
  return terms_->sum(result, terms_->product(change, terms_->valueOf(counter_)));
}

void Pattern::adopt(std::span<const AtomId> leaves) {
  for (const AtomId leaf : leaves) {
    if (leaf > counter_ && terms_->atom(leaf).kind == Atom::Kind::Fresh)
      origin_.try_emplace(leaf, terms_->valueOf(leaf));
  }
}

Value Pattern::at(Value value, std::int64_t count) const {
  return value.isSymbolic() ? substitute(*terms_, value, {{counter_, {count}}}) : value;
}

bool Pattern::isWidened(Value value) const { return hasFreeVariable(value, {{counter_, {}}}); }

bool Pattern::isDerived(Value value) const {
  return std::ranges::any_of(terms_->summands(value), [&](Summand summand) {
    const Atom& atom = terms_->atom(summand.atom);
    if (atom.kind == Atom::Kind::NonPositive || atom.kind == Atom::Kind::Zero)
      return isDerived(atom.operands[0]);
    return !origin_.contains(summand.atom) && isWidened(terms_->valueOf(summand.atom));
  });
}

bool Pattern::hasFreeVariable(Value value, const Bindings& bindings) const {
  std::vector<AtomId> leaves;
  terms_->collectLeaves(value, leaves);
  return std::ranges::any_of(
      leaves, [&](AtomId leaf) { return origin_.contains(leaf) && !bindings.contains(leaf); });
}

/// Guesses what the variables in `general` stand for. A wrong guess only makes the match fail.
void Pattern::bind(Value general, Value value, Bindings& bindings) const {
  if (value.isUnknown() || !hasFreeVariable(general, bindings)) return;
  for (const auto [id, factor] : terms_->summands(general)) {
    const Value rest = terms_->sum(general, terms_->valueOf(id), -factor);
    if (!origin_.contains(id) || bindings.contains(id) || hasFreeVariable(rest, bindings)) continue;
    const Value multiple = terms_->sum(value, substitute(*terms_, rest, bindings), -1);
    if (multiple.isUnknown() || terms_->stride(multiple) % factor != 0) return;
    bindings[id] =
        terms_->divideExactly(terms_->times(multiple, factor < 0 ? -1 : 1), std::abs(factor));
    return;
  }
  const std::vector<Summand> ours = ownSummands(*terms_, general, value);
  const std::vector<Summand> theirs = ownSummands(*terms_, value, general);
  if (!areCounterparts(*terms_, ours, theirs)) return;
  for (std::size_t at = 0; at < ours.size(); ++at) {
    for (std::size_t index = 0; index < 3; ++index) {
      bind(terms_->atom(ours[at].atom).operands[index],
           terms_->atom(theirs[at].atom).operands[index], bindings);
    }
  }
}

bool Pattern::matches(std::span<const Value> general, std::span<const Facts::Bound> bounds,
                      std::span<const Value> values, const Facts& facts) const {
  Bindings bindings;
  for (std::size_t at = 0; at < general.size(); ++at) {
    if (general[at].isKnown() && general[at] != facts.simplify(values[at])) return false;
    if (bindings.size() < origin_.size()) bind(general[at], values[at], bindings);
  }
  bindings.try_emplace(counter_, terms_->valueOf(counter_).plus(1));
  for (const auto& [variable, value] : bindings) {
    Range allowed = terms_->range(terms_->valueOf(variable));
    if (allowed.high == kMostPeriods) allowed.high = Range::kEndless;
    if (!allowed.contains(facts.range(value))) return false;
  }

  for (std::size_t at = 0; at < general.size(); ++at) {
    if (!general[at].isSymbolic()) continue;
    const Value expected = substitute(*terms_, general[at], bindings);
    if (expected.isUnknown()) return false;
    if (expected != values[at] && facts.simplify(expected) != facts.simplify(values[at]))
      return false;
  }
  return std::ranges::all_of(bounds, [&](const Facts::Bound& bound) {
    return bound.range.contains(facts.range(substitute(*terms_, {0, bound.term}, bindings)));
  });
}

}  // namespace causalcheck::ptx
// NOLINTEND(misc-no-recursion)
