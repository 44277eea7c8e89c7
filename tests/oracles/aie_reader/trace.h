#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie::oracle {

/// Runs a program by itself, as if no op ever waited, and lists what it does, one line for each op
/// such as "acquire full 2", "store data+8 4 = 1" or "kernel f data+0 64". Unknown values show as
/// `?`. Stops after `limit` lines.
std::vector<std::string> traceOf(const Design& design, const Program& program,
                                 std::size_t limit = 10'000);

}  // namespace causalcheck::aie::oracle
