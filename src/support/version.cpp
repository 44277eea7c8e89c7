#include "causalcheck/support/version.h"

namespace causalcheck {

std::string_view version() { return CAUSALCHECK_VERSION; }

}  // namespace causalcheck
