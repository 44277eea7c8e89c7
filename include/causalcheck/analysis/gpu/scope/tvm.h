#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// A filter or a scope switch that the TIRx compiler of Apache TVM cannot follow.
struct TvmRefusal {
  std::uint32_t statement = 0;
  /// One word, such as `non_rectangular`.
  std::string_view reason;
  std::string message;
};

/// Follows the design as TVM does, with one range per axis, going on without each refused filter.
/// The refusals are in the order of the statements.
std::vector<TvmRefusal> findTvmRefusals(const Design& design);

}  // namespace causalcheck::gpu::scope
