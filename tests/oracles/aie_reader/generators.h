#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace causalcheck::aie::oracle {

/// One random core, of nested loops and branches over two 32-bit values that it releases a lock by.
struct RandomCore {
  /// The same design with `scf` ops, and as the blocks and branches that they are lowered to.
  std::string structured;
  std::string unstructured;
  /// What `traceOf` must give, worked out without the reader.
  std::vector<std::string> trace;
};
RandomCore randomCore(std::uint32_t seed);

/// A lowered and routed design on all of npu2, in MLIR's generic form. Each core works on
/// `objects` objects in its loop, and the sequence has `transfers` transfers for each column.
std::string genericArray(int objects, int transfers);

}  // namespace causalcheck::aie::oracle
