#include "driver/run/options.h"

#include <algorithm>

#include "causalcheck/driver/design_kind.h"
#include "causalcheck/driver/run.h"

namespace causalcheck::driver {
namespace {

std::vector<const Option*> gatherFileOptions() {
  std::vector<const Option*> options{&kSelectOption, &kIgnoreOption, &kFailOnOption,
                                     &kAllowUndecidedOption, &kBaselineOption};
  for (const DesignKind& kind : designKinds()) {
    for (const Option* option : kind.checkOptions) {
      if (std::ranges::count(options, option->name, &Option::name) == 0) options.push_back(option);
    }
  }
  return options;
}

}  // namespace

std::vector<const Option*> fileOptions() {
  static const std::vector<const Option*> kOptions = gatherFileOptions();
  return kOptions;
}

std::vector<const Option*> runOptions() {
  return {&kWriteBaselineOption, &kConfigOption, &kNoConfigOption, &kJobsOption, &kDiscoverOption};
}

}  // namespace causalcheck::driver
