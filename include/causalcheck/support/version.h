#pragma once

#include <string_view>

namespace causalcheck {

std::string_view version();

}  // namespace causalcheck
