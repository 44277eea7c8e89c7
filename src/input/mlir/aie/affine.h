#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "causalcheck/model/aie/program_builder.h"
#include "input/mlir/aie/scope.h"

namespace causalcheck::aie {

/// Computes the results of `affine_map<...>`, the truth of each constraint of `affine_set<...>`, or
/// the subscripts in `[%i + 1, %j]`. Text that is none of these gives one unknown result.
std::vector<Operand> computeAffine(std::string_view text, std::span<const Operand> inputs,
                                   const SsaScope& scope, ProgramBuilder& builder);

}  // namespace causalcheck::aie
