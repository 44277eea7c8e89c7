#pragma once

#include "causalcheck/input/json/names.h"
#include "causalcheck/support/id.h"
#include "input/json/scope/variables.h"

namespace causalcheck::gpu::scope {

/// The names of the shared buffers, and of the mbarriers, which follow them in `Design::buffers`.
struct MemoryNames {
  json::Names<Id<struct SharedTag>> buffers{"buffer"};
  json::Names<Id<struct MbarrierTag>> mbarriers{"mbarrier"};
  std::uint32_t firstMbarrier = 0;
};

std::vector<Statement> readStatements(json::Value body, VariableReader& variables,
                                      const MemoryNames& memory, SourceFile& file);

}  // namespace causalcheck::gpu::scope
