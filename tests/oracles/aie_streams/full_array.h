#pragma once

#include <string>

namespace causalcheck::test {

/// A routed npu2 design as MLIR. In each column a mem tile scatters packets to four cores,
/// broadcasts a second operand to them and gathers their results, `trips` times over.
/// Each switchbox spreads its packets over `arbiters` arbiters.
std::string fullArray(int columns, int arbiters, int trips);

}  // namespace causalcheck::test
