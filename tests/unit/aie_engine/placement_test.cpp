#include <fmt/format.h>

#include "checking.h"
#include "support/test.h"

namespace causalcheck::aie {
namespace {

using oracle::Sample;

constexpr std::string_view kUnplaced = "aie.logical_tile<CoreTile>(?, ?)";

/// The producer fills six objects of `data` before it lets the consumer start.
std::string burst(std::string_view first, std::string_view second, std::string_view depth,
                  std::string_view more = "") {
  return fmt::format(R"(aie.device(npu2) {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    %s = {}
    %t = {}
    aie.objectfifo @data(%s, {{%t}}, {}) : !aie.objectfifo<memref<64xi32>>
    aie.objectfifo @go(%s, {{%t}}, 1 : i32) : !aie.objectfifo<memref<64xi32>>
    aie.core(%s) {{
      scf.for %i = %c0 to %c6 step %c1 {{
        %a = aie.objectfifo.acquire @data(Produce) : memref<64xi32>
        aie.objectfifo.release @data(Produce, 1)
      }}
      %g = aie.objectfifo.acquire @go(Produce) : memref<64xi32>
      aie.objectfifo.release @go(Produce, 1)
      aie.end
    }}
    aie.core(%t) {{
      %g = aie.objectfifo.acquire @go(Consume) : memref<64xi32>
      aie.objectfifo.release @go(Consume, 1)
      scf.for %i = %c0 to %c6 step %c1 {{
        %a = aie.objectfifo.acquire @data(Consume) : memref<64xi32>
        aie.objectfifo.release @data(Consume, 1)
      }}
      aie.end
    }}
    {}
  }})",
                     first, second, depth, more);
}

}  // namespace

TEST_CASE("a checked fix does not rest on a depth that the compiler ignores") {
  const auto check = [](std::string_view depth) {
    return reportOf(Sample(burst("aie.tile(0, 2)", "aie.tile(2, 4)", depth)));
  };
  CHECK(fixOf(check("2 : i32")) == "give `data` the depths [2, 4]");
  CHECK(check("[2, 4]").verdict() == Verdict::Clean);
  CHECK(check("[4, 2]").verdict() == Verdict::Faulty);
}

TEST_CASE("a checked fix works in every placement") {
  const auto check = [](std::string_view depth) {
    return reportOf(Sample(burst(kUnplaced, kUnplaced, depth)));
  };
  CHECK(fixOf(check("2 : i32")) == "give `data` the depths [2, 6]");
  CHECK(check("[2, 6]").verdict() == Verdict::Clean);
  CHECK(check("[2, 4]").verdict() == Verdict::Undecided);
}

TEST_CASE("a race in all placements does not hide a hang in some") {
  const DesignReport report = reportOf(Sample(burst(kUnplaced, kUnplaced, "[2, 4]", R"(
    %u = aie.tile(4, 2)
    %v = aie.tile(4, 3)
    %cell = aie.buffer(%u) : memref<1xindex>
    aie.core(%u) { memref.store %c0, %cell[%c0] : memref<1xindex> aie.end }
    aie.core(%v) { memref.store %c1, %cell[%c0] : memref<1xindex> aie.end })")));
  CHECK(report.is(Property::RaceFree, Outcome::Violated));
  CHECK(report.is(Property::DeadlockFree, Outcome::Undecided));
}

TEST_CASE("npu1 has a fifth column only in a file of the age when it did") {
  const auto check = [](std::string_view dialect, int column) {
    return reportOf(Sample(fmt::format(R"(aie.device(npu1) {{
      %shim = aie.tile({}, 0)
      %tile = aie.tile(4, 2)
      aie.objectfifo @in(%shim, {{%tile}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
      {}.runtime_sequence() {{ }}
    }})",
                                       column, dialect)))
        .is(Property::WellFormed, Outcome::Holds);
  };
  CHECK(check("aiex", 4));
  CHECK_FALSE(check("aie", 4));
  CHECK_FALSE(check("aiex", 0));
}

}  // namespace causalcheck::aie
