#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "analysis/ptx/values/terms.h"

namespace causalcheck::ptx {

/// A number for every unknown of a launch.
class Witness {
 public:
  /// An unknown that is not set has the value `usual`, except that a block index is 0.
  Witness(const Terms& terms, std::int64_t usual) : terms_(&terms), usual_(usual) {}

  /// Looks for values under which every question is at most 0 and none of `positive` is below 1.
  bool satisfy(std::span<const Value> questions, const std::set<AtomId>& positive);

  Wide valueOf(AtomId leaf) const;
  /// Nothing if the value rests on something that is not modelled.
  std::optional<Wide> evaluate(Value value) const;

  bool operator<(const Witness& other) const {
    return std::tie(usual_, values_) < std::tie(other.usual_, other.values_);
  }

 private:
  std::optional<Wide> evaluateAtom(AtomId id) const;
  std::size_t countViolated(std::span<const Value> questions) const;
  std::vector<Wide> candidatesFor(AtomId leaf, Value question);

  const Terms* terms_;
  std::int64_t usual_;
  std::map<AtomId, Wide> values_;
};

/// Whether the input is a block's index, as opposed to a size.
bool isBlockIndex(const Terms& terms, AtomId leaf);

}  // namespace causalcheck::ptx
