#pragma once

#include <vector>

#include "causalcheck/model/aie/design.h"
#include "causalcheck/support/source.h"

namespace causalcheck::aie {

/// The designs of an mlir-aie text file, one for each device of each part, with FIFOs as declared.
///
/// AIE ops outside any device make a design for `xcvc1902`, as they do upstream. The result is
/// never empty. Throws `InputError`.
std::vector<Design> readMlir(SourceFile& file);

}  // namespace causalcheck::aie
