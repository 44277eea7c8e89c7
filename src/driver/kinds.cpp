#include "causalcheck/driver/design_kind.h"

namespace causalcheck::driver {

// Each kind is defined in the directory of its name.

std::span<const DesignKind> designKinds() {
  static const std::vector<DesignKind> kinds = [] {
    std::vector<DesignKind> all;
    return all;
  }();
  return kinds;
}

}  // namespace causalcheck::driver
