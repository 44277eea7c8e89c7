#pragma once

#include <string_view>
#include <vector>

#include "causalcheck/model/cfg.h"
#include "causalcheck/support/source.h"

namespace causalcheck::cfg {

/// Reads the blocks and edges of the functions in a Graphviz file from LLVM, GCC, spirv-cfg or any
/// other writer. A function without a name gets `defaultName`. Throws `InputError`.
std::vector<Function> loadDot(SourceFile& file, std::string_view defaultName);

}  // namespace causalcheck::cfg
