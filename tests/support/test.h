#pragma once

// The one place that knows which major version of Catch2 is installed.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <filesystem>
#include <string_view>

#include "support/files.h"

/// Leaves the test with a message where the public corpus is not beside the checkout.
#define REQUIRE_CORPUS()                                                    \
  if (!std::filesystem::exists(causalcheck::test::corpusDirectory())) {     \
    WARN("skipped: no corpus at " << causalcheck::test::corpusDirectory()); \
    return;                                                                 \
  }

namespace causalcheck::test {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace causalcheck::test
