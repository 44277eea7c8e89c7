#pragma once

#include <vector>

#include "causalcheck/model/cfg.h"
#include "causalcheck/model/ptx.h"
#include "causalcheck/support/source.h"

namespace causalcheck::ptx {

/// Reads PTX text, and records in `file` the source line of each instruction. Throws `InputError`.
Module readModule(SourceFile& file);

/// The control-flow graph of each function with a body. A block is named after its label, or else
/// its line, as in `line42`.
std::vector<cfg::Function> readControlFlow(SourceFile& file);

}  // namespace causalcheck::ptx
