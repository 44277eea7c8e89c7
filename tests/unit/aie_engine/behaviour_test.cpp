#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/engine/unmeasured.h"
#include "causalcheck/diag/picture.h"
#include "checking.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::aie {
namespace {

using oracle::Sample;
using test::contains;

constexpr std::string_view kConstants = R"(
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %forever = arith.constant 9223372036854775807 : index
)";

std::string transfer(std::string_view fifo, std::string_view words, int id) {
  return fmt::format(
      "aiex.npu.dma_memcpy_nd(%{0}[0, 0, 0, 0][1, 1, 1, {1}][0, 0, 0, 1]) "
      "{{id = {2} : i64, metadata = @{0}}} : memref<?xi32>\n",
      fifo, words, id);
}

std::string roundTrip(std::string_view in, std::string_view out) {
  return transfer("in", in, 0) + transfer("out", out, 1) + "aiex.npu.dma_wait {symbol = @out}\n";
}

constexpr std::string_view kTake = R"(
  %a = aie.objectfifo.acquire @in(Consume) : memref<4xi32>
  aie.objectfifo.release @in(Consume, 1)
)";
constexpr std::string_view kGive = R"(
  %b = aie.objectfifo.acquire @out(Produce) : memref<4xi32>
  aie.objectfifo.release @out(Produce, 1)
)";

std::string loop(std::string_view counter, std::string_view upper, std::string_view body) {
  return fmt::format("scf.for %{} = %c0 to {} step %c1 {{ {} }}\n", counter, upper, body);
}

/// One core between the FIFOs `in` and `out`, with objects of four words.
std::string worker(std::string_view core, std::string_view sequence, std::string_view more = "") {
  return fmt::format(R"(aie.device(npu2) {{
    {}
    %shim = aie.tile(0, 0)
    %tile = aie.tile(0, 2)
    %params = aie.buffer(%tile) {{sym_name = "params"}} : memref<4xi32>
    %go = aie.lock(%tile, 9) {{init = 0 : i32, sym_name = "go"}}
    aie.objectfifo @in(%shim, {{%tile}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.objectfifo @out(%tile, {{%shim}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    {}
    aie.core(%tile) {{ {} aie.end }}
    aie.runtime_sequence(%in: memref<?xi32>, %out: memref<?xi32>, %n: i64) {{ {} }}
  }})",
                     kConstants, more, core, sequence);
}

std::string copyLoop(std::string_view trips = "%forever") {
  return loop("i", trips, fmt::format("{}{}", kTake, kGive));
}

/// Two cores and no sequence. Each takes from the other before it gives, unless one is primed.
std::string ring(std::string_view device, bool isPrimed) {
  const auto pass = [](std::string_view from, std::string_view to) {
    return loop("i", "%forever",
                fmt::format(R"(
      %a = aie.objectfifo.acquire @{0}(Consume) : memref<4xi32>
      aie.objectfifo.release @{0}(Consume, 1)
      %b = aie.objectfifo.acquire @{1}(Produce) : memref<4xi32>
      aie.objectfifo.release @{1}(Produce, 1))",
                            from, to));
  };
  return fmt::format(R"(aie.device({}) {{
    {}
    %s = aie.tile(1, 3)
    %t = aie.tile(1, 4)
    aie.objectfifo @out(%s, {{%t}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.objectfifo @in(%t, {{%s}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.core(%s) {{ {} {} aie.end }}
    aie.core(%t) {{ {} aie.end }}
  }})",
                     device, kConstants,
                     isPrimed ? "%p = aie.objectfifo.acquire @out(Produce) : memref<4xi32> "
                                "aie.objectfifo.release @out(Produce, 1)"
                              : "",
                     pass("in", "out"), pass("out", "in"));
}

}  // namespace

TEST_CASE("four senders of 64 packets on one arbiter are proved without a search") {
  const Sample sample(oracle::fanInText(4, 64));
  CHECK(sample.prove().result.storedStates == 0);
  CHECK(reportOf(sample).is(Property::DeadlockFree, Outcome::Holds));
}

TEST_CASE("a spent budget is undecided") {
  const Sample sample(oracle::fanInText(3, 8));
  engine::Proof proof = sample.prove();
  proof.options.usesFreeFlow = false;
  CHECK(engine::search(proof.network, proof.options).verdict ==
        engine::SearchResult::Verdict::Free);
  proof.options.budget.states = 20;
  CHECK(engine::search(proof.network, proof.options).stop.value().message ==
        "the search stopped at its budget of 20 states");
  CHECK(reportOf(sample, {.budget = {.steps = 10}}).is(Property::DeadlockFree, Outcome::Undecided));
}

TEST_CASE("periodic runs are crossed in one step, and their counts stay exact") {
  const std::string outer = "%m = arith.constant 20000 : index\n";
  const std::string core = outer + loop("i", "%m", loop("j", "%m", kTake) + std::string(kGive));
  const Sample enough(worker(core, roundTrip("1600000000", "80000")));
  CHECK(enough.prove().result.steps < 200'000);
  CHECK(reportOf(enough).is(Property::DeadlockFree, Outcome::Holds));
  const DesignReport report = reportOf(Sample(worker(core, roundTrip("1599999999", "80000"))));
  CHECK(contains(report.findings.at(0).message,
                 "`in` is sent 1599999999 words; 400000000 objects need 1600000000"));
}

TEST_CASE("a long loop whose counter steers a lock op has periods, and its count stays exact") {
  struct Case {
    std::string_view value;
    std::string_view test;
    std::int64_t bound;
    std::int64_t taken;
  };
  // The counter goes from 5 to 900,000,002 in steps of 3: 300,000,000 trips.
  for (const Case& tried : {Case{"arith.remui %i, %c4", "eq", 1, 75'000'000},
                            Case{"arith.remsi %i, %c4", "ne", 0, 225'000'000},
                            Case{"arith.andi %i, %c4", "eq", 4, 150'000'000},
                            Case{"arith.addi %i, %c4", "slt", 3'000'010, 1'000'001},
                            Case{"arith.subi %i, %c4", "uge", 899'999'992, 3},
                            Case{"arith.addi %i, %c0", "ne", 600'000'005, 299'999'999},
                            Case{"arith.addi %i, %c0", "ne", 600'000'006, 300'000'000}}) {
    CAPTURE(tried.value, tried.test, tried.bound);
    const std::string core = fmt::format(R"(
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c5 = arith.constant 5 : index
      %end = arith.constant 900000003 : index
      %bound = arith.constant {} : i32
      scf.for %i = %c5 to %end step %c3 {{
        %v = {} : index
        %w = arith.index_cast %v : index to i32
        %p = arith.cmpi {}, %w, %bound : i32
        scf.if %p {{ {} }}
      }}
      {})",
                                         tried.bound, tried.value, tried.test, kTake, kGive);
    const auto verdictFor = [&](std::int64_t objects) {
      const Sample sample(worker(core, roundTrip(std::to_string(4 * objects), "4")));
      return sample.prove({.budget = {.steps = 200'000}}).result.verdict;
    };
    CHECK(verdictFor(tried.taken) == engine::SearchResult::Verdict::Free);
    CHECK(verdictFor(tried.taken - 1) == engine::SearchResult::Verdict::Deadlock);
  }
}

TEST_CASE("a loop that polls memory is not taken to end") {
  const std::string_view poll =
      GENERATE(as<std::string_view>(),
               R"(scf.while : () -> () {
        %v = memref.load %flag[%c0] : memref<1xi32>
        %p = arith.cmpi eq, %v, %z : i32
        scf.condition(%p)
      } do { scf.yield }
      )",
               R"(%last:2 = scf.while (%v = %z, %spins = %c0) : (i32, index) -> (i32, index) {
        %p = arith.cmpi eq, %v, %z : i32
        scf.condition(%p) %v, %spins : i32, index
      } do {
      ^bb0(%old: i32, %count: index):
        %new = memref.load %flag[%c0] : memref<1xi32>
        memref.store %z, %params[%c0] : memref<4xi32>
        %more = arith.addi %count, %c1 : index
        scf.yield %new, %more : i32, index
      }
      )",
               R"(scf.execute_region {
        cf.br ^poll
      ^poll:
        %v = memref.load %flag[%c0] : memref<1xi32>
        %p = arith.cmpi eq, %v, %z : i32
        cf.cond_br %p, ^poll, ^done
      ^done:
        scf.yield
      }
      )");
  CAPTURE(poll);
  const auto outcomeIs = [&](std::string_view initial, std::string_view write, Outcome outcome) {
    const std::string flag = fmt::format(
        R"(%z = arith.constant 0 : i32
        %flag = aie.buffer(%tile) {{sym_name = "flag"}} : memref<1xi32> {})",
        initial);
    return reportOf(Sample(worker(std::string(poll) + copyLoop(),
                                  std::string(write) + roundTrip("16", "16"), flag)))
        .is(Property::DeadlockFree, outcome);
  };
  CHECK(outcomeIs("= dense<0>", "aiex.npu.rtp_write(@flag, 0, 1)\n", Outcome::Holds));
  CHECK(outcomeIs("= dense<0>", "", Outcome::Violated));
  CHECK(outcomeIs("", "", Outcome::Undecided));
}

TEST_CASE("a loop that works its way through memory is taken to end") {
  const std::string scan = R"(%last = scf.while (%k = %c0) : (index) -> index {
      %v = memref.load %params[%k] : memref<4xi32>
      %z = arith.constant 0 : i32
      %p = arith.cmpi ne, %v, %z : i32
      scf.condition(%p) %k : index
    } do {
    ^bb0(%at: index):
      %next = arith.addi %at, %c1 : index
      scf.yield %next : index
    }
  )";
  CHECK(reportOf(Sample(worker(scan + copyLoop(), roundTrip("16", "16")))).verdict() ==
        Verdict::Clean);
}

TEST_CASE("a core that cannot be followed is only harmless if all that it may do is known") {
  const auto withBystander = [](std::string_view op) {
    return reportOf(Sample(worker(copyLoop(), roundTrip("16", "16"),
                                  fmt::format(R"(
      func.func private @decide() -> i1
      %north = aie.tile(0, 3)
      aie.core(%north) {{
        %p = func.call @decide() : () -> i1
        scf.if %p {{ {} }}
        aie.end }})",
                                              op))));
  };
  CHECK(withBystander("aie.use_lock(%go, Release, 1)").is(Property::DeadlockFree, Outcome::Holds));
  CHECK(withBystander(R"("other.op"() : () -> ())").is(Property::DeadlockFree, Outcome::Undecided));
}

TEST_CASE("what a loop carries is not back at its first value after a run") {
  std::string callee = worker(copyLoop(), transfer("in", "16", 0) + transfer("out", "16", 1));
  callee.replace(0, std::string_view("aie.device(npu2)").size(), "aie.device(npu2) @copy");
  const test::ScratchDirectory directory;
  const std::string design = fmt::format(R"(module {{
    aie.device(npu2) @main {{
      aie.runtime_sequence(%in: memref<?xi32>, %out: memref<?xi32>, %n: i64) {{
        {}
        %waits = scf.for %i = %c0 to %c1 step %c1 iter_args(%w = %c1) -> (index) {{
          %more = arith.addi %w, %c1 : index
          scf.yield %more : index
        }}
        aiex.configure @copy {{
          aiex.run @sequence(%in, %out, %n) : (memref<?xi32>, memref<?xi32>, i64)
          scf.for %j = %c0 to %waits step %c1 {{
            aiex.npu.sync {{channel = 0 : i32, column = 0 : i32, column_num = 1 : i32,
                           direction = 0 : i32, row = 0 : i32, row_num = 1 : i32}}
          }}
        }}
      }}
    }}
    {} }})",
                                         kConstants, callee);
  CHECK(contains(test::runCausalcheck({"check", directory.write("two.mlir", design)}).out,
                 "undecided[deadlock-free]: the trip count of a loop that synchronises"));
}

TEST_CASE("without a sequence, a starved core is stuck whatever form its finite loop has") {
  const auto withObjects = [](int objects) {
    return rulesOf(reportOf(Sample(fmt::format(R"(aie.device(npu2) {{
      {}
      %s = aie.tile(1, 3)
      %t = aie.tile(1, 4)
      %c8 = arith.constant 8 : index
      %sent = arith.constant {} : index
      aie.objectfifo @f(%s, {{%t}}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
      aie.core(%s) {{ scf.for %i = %c0 to %sent step %c1 {{
        %a = aie.objectfifo.acquire @f(Produce) : memref<4xi32>
        aie.objectfifo.release @f(Produce, 1) }} aie.end }}
      aie.core(%t) {{
        %last = scf.while (%i = %c1) : (index) -> index {{
          %p = arith.cmpi slt, %i, %c8 : index
          scf.condition(%p) %i : index
        }} do {{
        ^bb0(%j: index):
          %a = aie.objectfifo.acquire @f(Consume) : memref<4xi32>
          aie.objectfifo.release @f(Consume, 1)
          %twice = arith.addi %j, %j : index
          scf.yield %twice : index
        }}
        aie.end }}
    }})",
                                               kConstants, objects))));
  };
  CHECK(withObjects(3).empty());
  CHECK(withObjects(2) == Ids{"aie-deadlock"});
}

TEST_CASE("without a sequence, a packet that is kept from its receiver for good is a deadlock") {
  const auto withArbiter = [](int arbiter) {
    return reportOf(Sample(fmt::format(R"(aie.device(npu2) {{
      %s = aie.tile(0, 2)
      %t = aie.tile(0, 3)
      %x = aie.buffer(%s) : memref<64xi32>
      %y = aie.buffer(%t) : memref<64xi32>
      %z = aie.buffer(%t) : memref<64xi32>
      aie.mem(%s) {{
        aie.dma_start(MM2S, 0, ^a, ^second)
      ^a:
        aie.dma_bd(%x : memref<64xi32>) {{packet = #aie.packet_info<pkt_type = 0, pkt_id = 1>}}
        aie.next_bd ^a
      ^second:
        aie.dma_start(MM2S, 1, ^b, ^end)
      ^b:
        aie.dma_bd(%x : memref<64xi32>) {{packet = #aie.packet_info<pkt_type = 0, pkt_id = 2>}}
        aie.next_bd ^b
      ^end:
        aie.end
      }}
      aie.mem(%t) {{
        aie.dma_start(S2MM, 0, ^once, ^second)
      ^once:
        aie.dma_bd(%y : memref<64xi32>)
        aie.next_bd ^end
      ^second:
        aie.dma_start(S2MM, 1, ^again, ^end)
      ^again:
        aie.dma_bd(%z : memref<64xi32>)
        aie.next_bd ^again
      ^end:
        aie.end
      }}
      aie.switchbox(%s) {{ aie.connect<DMA : 0, North : 0> aie.connect<DMA : 1, North : 1> }}
      aie.switchbox(%t) {{
        %p = aie.amsel<0> (0)
        %q = aie.amsel<{}> (1)
        aie.masterset(DMA : 0, %p)
        aie.masterset(DMA : 1, %q)
        aie.packet_rules(South : 0) {{ aie.rule(31, 1, %p) }}
        aie.packet_rules(South : 1) {{ aie.rule(31, 2, %q) }}
      }}
    }})",
                                       arbiter)));
  };
  CHECK(withArbiter(1).is(Property::DeadlockFree, Outcome::Holds));
  const DesignReport shared = withArbiter(0);
  REQUIRE(rulesOf(shared) == Ids{"aie-deadlock"});
  for (const char* route : {"packet 1", "packet 2"}) {
    CHECK(std::ranges::count(shared.findings[0].picture->edges, route, &Picture::Edge::label) == 1);
  }
}

TEST_CASE("a proof says so if other buffer sizes could not be decided") {
  const Sample sample(worker(copyLoop(), roundTrip("16", "16")));
  const auto doubtsWith = [&](std::uint64_t steps) {
    const DesignReport report = reportOf(sample, {.budget = {.steps = steps}});
    CHECK(report.is(Property::DeadlockFree, Outcome::Holds));
    return std::ranges::count(report.assumptions, engine::kSlackNotTried);
  };
  CHECK(doubtsWith(2 * sample.prove().result.steps) == 1);
  CHECK(doubtsWith(1'000'000) == 0);
}

TEST_CASE("a scalar is undecided until it is given") {
  const Sample sample(worker(copyLoop(), roundTrip("%n", "16")));
  const DesignReport open = reportOf(sample);
  CHECK(open.verdict() == Verdict::Undecided);
  CHECK(contains(open.undecided.at(0).reason, "--param n=VALUE"));
  CHECK(reportOf(sample, {.parameters = {{"n", 16}}}).verdict() == Verdict::Clean);
  CHECK(rulesOf(reportOf(sample, {.parameters = {{"n", 12}}})) == Ids{"aie-deadlock"});
}

TEST_CASE("a loop bound comes from a run-time parameter behind a barrier") {
  const std::string load =
      "%v = memref.load %params[%c0] : memref<4xi32>\n%k = arith.index_cast %v : i32 to index\n";
  const std::string barrier = "aie.use_lock(%go, Acquire, 1)\n";
  const auto sequence = [](int trips) {
    return fmt::format("aiex.npu.rtp_write(@params, 0, {})\naiex.set_lock(%go, 1)\n", trips) +
           roundTrip("16", "16");
  };
  CHECK(reportOf(Sample(worker(barrier + load + copyLoop("%k"), sequence(4)))).verdict() ==
        Verdict::Clean);
  const DesignReport tooFew =
      reportOf(Sample(worker(barrier + load + copyLoop("%k"), sequence(3))));
  CHECK(contains(tooFew.findings.at(0).message, "ends after releasing 3 full objects of `out`"));
  const DesignReport early = reportOf(Sample(worker(load + barrier + copyLoop("%k"), sequence(4))));
  CHECK(early.is(Property::DeadlockFree, Outcome::Undecided));
  CHECK(early.is(Property::RaceFree, Outcome::Violated));
}

TEST_CASE("a condition on data only costs the verdict if it steers a lock") {
  const auto guarded = [](std::string_view body) {
    return Sample(worker(loop("i", "%forever",
                              fmt::format(R"({}
      %v = memref.load %params[%c0] : memref<4xi32>
      %z = arith.constant 0 : i32
      %p = arith.cmpi eq, %v, %z : i32
      scf.if %p {{ {} }}
      {})",
                                          kTake, body, kGive)),
                         roundTrip("16", "16")));
  };
  CHECK(reportOf(guarded("memref.store %z, %params[%c1] : memref<4xi32>")).verdict() ==
        Verdict::Clean);
  CHECK(reportOf(guarded("aie.use_lock(%go, AcquireGreaterEqual, 1)"))
            .is(Property::DeadlockFree, Outcome::Undecided));
}

TEST_CASE("more dispatches can be made part of the proof") {
  const Sample sample(
      worker("%m = arith.constant 12 : index\n" + copyLoop("%m"), roundTrip("16", "16")));
  CHECK(rulesOf(reportOf(sample)).empty());
  CHECK(rulesOf(reportOf(sample, {.dispatches = 3})).empty());
  CHECK(rulesOf(reportOf(sample, {.dispatches = 4})) == Ids{"aie-deadlock"});
  const Sample endless(worker(copyLoop(), roundTrip("16", "16")));
  CHECK(reportOf(endless, {.dispatches = 1'000'000'000}).verdict() == Verdict::Clean);
}

TEST_CASE("a race with a kernel is possible until a contract settles it") {
  const Sample sample(worker("func.call @f(%params) : (memref<4xi32>) -> ()\n" + copyLoop(),
                             "aiex.npu.rtp_write(@params, 1, 7)\n" + roundTrip("16", "16"),
                             "func.func private @f(memref<4xi32>)"));
  const DesignReport guess = reportOf(sample);
  CHECK(guess.findings.at(0).certainty == Certainty::Possible);
  CHECK(guess.is(Property::RaceFree, Outcome::Undecided));
  CHECK(rulesOf(reportOf(sample, {.contracts = {{"f", {.reads = {0}}}}}), Severity::Error) ==
        Ids{"aie-race"});
  CHECK(reportOf(sample, {.contracts = {{"f", {}}}}).verdict() == Verdict::Clean);
  const DesignReport misplaced = reportOf(sample, {.contracts = {{"f", {.writes = {1}}}}});
  CHECK(contains(misplaced.undecided.at(0).reason, "passes no memory there"));
}

TEST_CASE("races go by the bytes that a loop touches") {
  const auto writesEvenWords = [](int hostWord) {
    const std::string body =
        "%z = arith.constant 0 : i32\n%k = arith.addi %j, %j : index\nmemref.store %z, %params[%k] "
        ": memref<4xi32>";
    return reportOf(Sample(worker(
        "%c2 = arith.constant 2 : index\n" + loop("j", "%c2", body) + copyLoop(),
        fmt::format("aiex.npu.rtp_write(@params, {}, 7)\n", hostWord) + roundTrip("16", "16"))));
  };
  CHECK(writesEvenWords(1).verdict() == Verdict::Clean);
  CHECK(writesEvenWords(3).verdict() == Verdict::Clean);
  CHECK(contains(writesEvenWords(2).findings.at(0).witness.at(0).message, "bytes 8 to 11"));
}

TEST_CASE("cascade traffic inside kernels needs a contract") {
  const Sample sample(
      worker(loop("i", "%forever", fmt::format("{}func.call @get() : () -> ()\n{}", kTake, kGive)),
             roundTrip("16", "16"), R"(
    func.func private @get()
    func.func private @put()
    %north = aie.tile(0, 3)
    aie.cascade_flow(%north, %tile)
    aie.core(%north) { func.call @put() : () -> () aie.end })"));
  const auto withValues = [&](std::int64_t sent) {
    return reportOf(sample,
                    {.contracts = {{"get", {.cascadeIn = 8}}, {"put", {.cascadeOut = sent}}}});
  };
  CHECK(contains(reportOf(sample).undecided.at(0).reason, "--contract"));
  CHECK(withValues(32).verdict() == Verdict::Clean);
  CHECK(rulesOf(withValues(31)) == Ids{"aie-deadlock"});
}

TEST_CASE("without a sequence, a cycle of waits is a deadlock and endless work is not") {
  for (const char* device : {"npu2", "xcvc1902"}) {
    CAPTURE(device);
    CHECK(reportOf(Sample(ring(device, true))).verdict() == Verdict::Clean);
    CHECK(rulesOf(reportOf(Sample(ring(device, false)))) == Ids{"aie-deadlock"});
  }
}

TEST_CASE("endless traffic elsewhere hides no deadlock and causes none") {
  const std::string spinner = R"(
    %s = aie.tile(1, 2)
    %t = aie.tile(1, 4)
    aie.objectfifo @spin(%s, {%t}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.core(%s) { scf.for %i = %c0 to %forever step %c1 {
      %a = aie.objectfifo.acquire @spin(Produce) : memref<4xi32>
      aie.objectfifo.release @spin(Produce, 1) } aie.end }
    aie.core(%t) { scf.for %i = %c0 to %forever step %c1 {
      %a = aie.objectfifo.acquire @spin(Consume) : memref<4xi32>
      aie.objectfifo.release @spin(Consume, 1) } aie.end })";
  CHECK(reportOf(Sample(worker(copyLoop(), roundTrip("16", "16"), spinner))).verdict() ==
        Verdict::Clean);
  CHECK(rulesOf(reportOf(Sample(worker(copyLoop(), roundTrip("12", "16"), spinner)))) ==
        Ids{"aie-deadlock"});
}

TEST_CASE("a fault that only some placements have is possible") {
  const auto window = [](int depth) {
    return reportOf(Sample(fmt::format(R"(aie.device(npu2) {{
      {}
      %s = aie.logical_tile<CoreTile>(?, ?)
      %t = aie.logical_tile<CoreTile>(?, ?)
      aie.objectfifo @f(%s, {{%t}}, {} : i32) : !aie.objectfifo<memref<4xi32>>
      aie.core(%s) {{ scf.for %i = %c0 to %forever step %c1 {{
        %a = aie.objectfifo.acquire @f(Produce) : memref<4xi32>
        aie.objectfifo.release @f(Produce, 1) }} aie.end }}
      aie.core(%t) {{
        %w = aie.objectfifo.acquire @f(Consume, 3) : !aie.objectfifosubview<memref<4xi32>>
        aie.end }}
    }})",
                                       kConstants, depth)));
  };
  CHECK(window(3).verdict() == Verdict::Clean);
  const DesignReport shallow = window(2);
  CHECK(rulesOf(shallow) == Ids{"aie-over-acquire"});
  CHECK(shallow.verdict() == Verdict::Undecided);
  CHECK(fixOf(shallow) == "give `f` a depth of 3");
}

TEST_CASE("each load of a configuration starts it afresh") {
  const auto check = [](std::string_view body) {
    const test::ScratchDirectory directory;
    std::string callee = worker(copyLoop("%c1"), roundTrip("4", "4"));
    callee.replace(0, std::string_view("aie.device(npu2)").size(), "aie.device(npu2) @once");
    return test::runCausalcheck({"check", directory.write("two.mlir", fmt::format(R"(module {{
      aie.device(npu2) @main {{ aie.runtime_sequence(%x: memref<?xi32>, %y: memref<?xi32>, %n: i64) {{ {} }} }}
      {} }})",
                                                                                  body, callee))})
        .status;
  };
  constexpr std::string_view kRun =
      "aiex.run @sequence(%x, %y, %n) : (memref<?xi32>, memref<?xi32>, i64)\n";
  CHECK(check(fmt::format("aiex.configure @once {{ {0} }}\naiex.configure @once {{ {0} }}",
                          kRun)) == 0);
  CHECK(check(fmt::format("aiex.configure @once {{ {0} {0} }}", kRun)) == 1);
}

TEST_CASE("a run gets the part of a buffer that its caller passes") {
  const auto outputAt = [](int offset) {
    std::string callee = worker(copyLoop(), transfer("in", "4", 0) + transfer("out", "4", 1));
    callee.replace(0, std::string_view("aie.device(npu2)").size(), "aie.device(npu2) @copy");
    const test::ScratchDirectory directory;
    return test::runCausalcheck({"check", "--select", "aie-race",
                                 directory.write("two.mlir", fmt::format(R"(module {{
      aie.device(npu2) @main {{ aie.runtime_sequence(%x: memref<64xi32>, %n: i64) {{ aiex.configure @copy {{
        %v = memref.subview %x[{0}] [4] [1] : memref<64xi32> to memref<4xi32, strided<[1], offset: {0}>>
        %y = memref.reinterpret_cast %v to offset: [0], sizes: [4], strides: [1] : memref<4xi32, strided<[1], offset: {0}>> to memref<4xi32>
        aiex.run @sequence(%x, %y, %n) : (memref<64xi32>, memref<4xi32>, i64)
        aiex.run @sequence(%y, %x, %n) : (memref<4xi32>, memref<64xi32>, i64) }} }} }}
      {1} }})",
                                                                         offset, callee))})
        .out;
  };
  CHECK(contains(outputAt(8), "bytes 32 to 47 of buffer `x`"));
}

TEST_CASE("the options of a run are read, and bad ones are refused") {
  const test::ScratchDirectory directory;
  const std::string file =
      directory.write("design.mlir", worker(copyLoop(), roundTrip("%n", "16")));
  const auto status = [&](const std::string& option, const std::string& value) {
    return test::runCausalcheck({"check", file, "--param", "%n=0x10", option, value}).status;
  };
  CHECK(status("--slack", "port=2,stage=4") == 0);
  CHECK(status("--contract", "f=reads:0+1,writes:2,cascade-out:4") == 0);
  CHECK(status("--aie-steps", "5") == 3);
  for (const char* slack : {"port=0", "ports=1", "port"}) CHECK(status("--slack", slack) == 2);
  for (const char* contract : {"f", "f=", "f=read:0", "f=reads:x"})
    CHECK(status("--contract", contract) == 2);
  CHECK(status("--param", "m=many") == 2);
  CHECK(status("--dispatches", "0") == 2);
}

}  // namespace causalcheck::aie
