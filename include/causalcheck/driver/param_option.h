#pragma once

#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {

inline constexpr Option kParamOption{
    .name = "param",
    .takes = Option::Takes::RepeatedText,
    .placeholder = "NAME=VALUE",
    .help =
        "Give an AIE run-time scalar its value, or fix a PTX kernel's parameter, by name or "
        "position, to a value or to LOW..HIGH (default: any)",
};

}  // namespace causalcheck::driver
