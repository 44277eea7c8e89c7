#include "input/mlir/aie/context.h"

namespace causalcheck::aie {

void readPools(DeviceContext& context, std::span<const Operation> ops) {
  for (const Operation& op : ops) context.skip(op);
}

}  // namespace causalcheck::aie
