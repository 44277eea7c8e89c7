#include "causalcheck/driver/design_kind.h"

namespace causalcheck::driver {

// Each kind is defined in the directory of its name.
DesignKind aieKind();
DesignKind kernelKind();
DesignKind cfgKind();
DesignKind scopeKind();
DesignKind ptxKind();
DesignKind timelineKind();

std::span<const DesignKind> designKinds() {
  static const std::vector<DesignKind> kinds = [] {
    std::vector<DesignKind> all;
    all.push_back(aieKind());
    all.push_back(kernelKind());
    all.push_back(cfgKind());
    all.push_back(scopeKind());
    all.push_back(ptxKind());
    all.push_back(timelineKind());
    return all;
  }();
  return kinds;
}

}  // namespace causalcheck::driver
