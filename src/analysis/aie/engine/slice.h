#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "causalcheck/model/aie/program.h"

namespace causalcheck::aie::engine {

/// The ops of a program that some chosen ops depend on, by value or by control.
///
/// It ignores the order of ops, so a variable that is needed anywhere is needed everywhere.
/// Growing it to any size takes time in proportion to the program.
class Slice {
 public:
  /// Calls its second argument with each operand of the op that matters to the analysis.
  using OperandsOf = std::function<void(const Op&, const std::function<void(Operand)>&)>;

  explicit Slice(const Program& program);

  /// Keeps the ops that `isRoot` picks and all that they depend on.
  void grow(const std::function<bool(const Op&)>& isRoot, const OperandsOf& operandsOf);

  bool keeps(BodyId body, std::size_t op) const { return kept_[firstOp_[body] + op]; }
  bool needs(VariableId variable) const { return needed_[variable.index()]; }
  void forEachKept(const std::function<void(const Op&)>& visit) const;

 private:
  void keep(std::uint32_t op);

  IdVector<BodyId, std::uint32_t> firstOp_;
  std::vector<const Op*> ops_;
  /// The op that each op lies within.
  std::vector<std::optional<std::uint32_t>> parents_;
  /// For each variable, the ops that assign it; for a `Blocks` op, its jumps.
  std::vector<std::vector<std::uint32_t>> definitions_;
  std::vector<std::vector<std::uint32_t>> jumps_;
  std::vector<bool> kept_;
  std::vector<bool> needed_;
  std::vector<std::uint32_t> pending_;
};

/// The variable that an op assigns itself.
std::optional<VariableId> resultOf(const Op& op);

}  // namespace causalcheck::aie::engine
