#pragma once

#include <map>
#include <span>
#include <tuple>

#include "analysis/ptx/values/facts.h"

namespace causalcheck::ptx {

/// Values with variables in them, which stand for a state in every trip of a loop.
///
/// One variable counts periods from 0. The others stand for values that change in no regular way.
class Pattern {
 public:
  explicit Pattern(Terms& terms);

  /// A value that is `now` when the counter is 0, and, if it can be, `before` when it is -1.
  Value extrapolate(Value before, Value now);
  /// The same without the counter: a variable takes the place of whatever differs.
  Value widen(Value before, Value now);
  /// What the variables are in the state that the pattern was made from.
  const Bindings& origin() const { return origin_; }
  /// Makes variables of the fresh values among `leaves` that are younger than the pattern.
  void adopt(std::span<const AtomId> leaves);
  /// The value for one count of periods.
  Value at(Value value, std::int64_t count) const;
  /// Whether the value has a variable other than the counter.
  bool isWidened(Value value) const;

  /// Whether such a variable is inside an operation that no match could undo.
  bool isDerived(Value value) const;

  /// Whether `values`, under `facts`, are an instance of `general` that keeps its `bounds`.
  bool matches(std::span<const Value> general, std::span<const Facts::Bound> bounds,
               std::span<const Value> values, const Facts& facts) const;

 private:
  bool hasFreeVariable(Value value, const Bindings& bindings) const;
  void bind(Value general, Value value, Bindings& bindings) const;

  Terms* terms_;
  AtomId counter_ = 0;
  Bindings origin_;
  std::map<std::tuple<TermId, TermId, std::int64_t>, Value> widened_;
};

}  // namespace causalcheck::ptx
