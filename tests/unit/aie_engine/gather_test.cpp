#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "analysis/aie/execution/gathers.h"
#include "causalcheck/analysis/aie/lowering.h"
#include "checking.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::aie {
namespace {

using Answer = engine::SearchResult::Verdict;

/// Three channels of a mem tile share the locks of one buffer. The first two are fed by `a`, as a
/// broadcast, and the third by `b`.
std::string gatherText(int credit, std::string_view sequence) {
  std::string writers;
  for (int channel = 0; channel != 3; ++channel) {
    writers += fmt::format(R"(
      aie.dma_start(S2MM, {0}, ^fill{0}, ^next{0})
    ^fill{0}:
      aie.use_lock(%room, AcquireGreaterEqual, 1)
      aie.dma_bd(%all : memref<48xi32>, {1}, 16)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^fill{0}
    ^next{0}:)",
                           channel, channel * 16);
  }
  return fmt::format(R"(aie.device(npu2) {{
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %all = aie.buffer(%mem) : memref<48xi32>
    %room = aie.lock(%mem, 0) {{init = {} : i32}}
    %full = aie.lock(%mem, 1) {{init = 0 : i32}}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%shim, DMA : 0, %mem, DMA : 1)
    aie.flow(%shim, DMA : 1, %mem, DMA : 2)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @a(%shim, MM2S, 0)
    aie.shim_dma_allocation @b(%shim, MM2S, 1)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.memtile_dma(%mem) {{ {}
      aie.dma_start(MM2S, 0, ^send, ^end)
    ^send:
      aie.use_lock(%full, AcquireGreaterEqual, 3)
      aie.dma_bd(%all : memref<48xi32>, 0, 48)
      aie.use_lock(%room, Release, 3)
      aie.next_bd ^send
    ^end:
      aie.end
    }}
    aie.runtime_sequence(%host: memref<?xi32>) {{ {} }}
  }})",
                     credit, writers, sequence);
}

std::string randomRounds(std::mt19937& random) {
  std::string sequence;
  const auto move = [&](std::string_view stream, std::size_t words) {
    sequence += fmt::format(
        "aiex.npu.dma_memcpy_nd(%host[0, 0, 0, 0][1, 1, 1, {}][0, 0, 0, 1]) "
        "{{id = 0 : i64, issue_token = true, metadata = @{}}} : memref<?xi32>\n",
        words, stream);
  };
  for (std::size_t rounds = 1 + random() % 2; rounds != 0; --rounds) {
    const std::size_t objects = 1 + random() % 3;
    const auto roughly = [&] { return random() % 4 == 0 ? 1 + random() % 6 : objects; };
    move("out", 48 * roughly());
    move("a", 16 * roughly());
    if (random() % 3 == 0) sequence += "aiex.npu.dma_wait {symbol = @a}\n";
    move("b", 16 * roughly());
    if (random() % 3 == 0) sequence += "aiex.npu.dma_wait {symbol = @b}\n";
    sequence += "aiex.npu.dma_wait {symbol = @out}\n";
  }
  return sequence;
}

}  // namespace

TEST_CASE("a gather lock is only left out if all orders end in the same state") {
  std::mt19937 random(1);
  int leftOut = 0;
  int decisive = 0;
  for (int trial = 0; trial != 300; ++trial) {
    const std::string text = gatherText(3 + trial % 4, randomRounds(random));
    CAPTURE(text);
    const oracle::Sample sample(text);
    const Design lowered = lowerFifos(sample.design());
    const ExecutionOptions options{.slack = {.readAhead = 4}};
    const std::vector<engine::Episode> episodes = engine::episodesOf(lowered, {}, options);
    const engine::Network network = engine::buildNetwork(episodes.front(), options);
    const engine::SearchOptions toTheEnd{.slack = options.slack, .collectsEndStates = true};
    const engine::SearchResult all = engine::search(network, toTheEnd);
    REQUIRE(all.verdict != Answer::Undecided);
    CHECK(sample.prove(options).result.verdict == all.verdict);
    decisive += all.verdict == Answer::Deadlock && !all.isAlways ? 1 : 0;
    if (!engine::withoutGatherLocks(network, toTheEnd)) continue;
    ++leftOut;
    CHECK(all.verdict == Answer::Free);
    CHECK(all.endStates.size() == 1);
  }
  CHECK(leftOut >= 20);
  CHECK(decisive >= 20);
}

TEST_CASE("a race in a gather points at the shared lock") {
  const DesignReport report = reportOf(oracle::Sample(gatherText(6, R"(
    aiex.npu.dma_memcpy_nd(%host[0, 0, 0, 512][1, 1, 1, 96][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<?xi32>
    aiex.npu.dma_memcpy_nd(%host[0, 0, 0, 0][1, 1, 1, 32][0, 0, 0, 1]) {id = 1 : i64, metadata = @a} : memref<?xi32>
    aiex.npu.dma_memcpy_nd(%host[0, 0, 0, 0][1, 1, 1, 32][0, 0, 0, 1]) {id = 2 : i64, metadata = @b} : memref<?xi32>
    aiex.npu.dma_wait {symbol = @out})")));
  CHECK(report.is(Property::DeadlockFree, Outcome::Holds));
  REQUIRE(report.is(Property::RaceFree, Outcome::Violated));
  CHECK(test::contains(report.findings.front().notes.back().message, "another's turn"));
}

TEST_CASE("the stages of a matrix product agree on deadlock, unless readers share a lock") {
  REQUIRE_CORPUS();
  const auto resultOf = [](const std::string& stage) {
    return oracle::Sample::open(test::corpusDirectory() / "aie/runs" / ("mm24_" + stage + ".mlir"))
        .prove()
        .result;
  };
  for (const std::string design : {"matvec_288x288", "scalar_add", "singlecore_256",
                                   "padded_2560x1280x16", "wholearray_640x1280x32"}) {
    CAPTURE(design);
    CHECK(resultOf(design + "_fifo").verdict == Answer::Free);
    CHECK(resultOf(design + "_physical").verdict == Answer::Free);
  }
  CHECK(resultOf("wholearray_640x1280x32_lowered").verdict == Answer::Free);
  CHECK(resultOf("small_640x896x16_fifo").verdict == Answer::Deadlock);
  CHECK(resultOf("small_640x896x16_physical").verdict == Answer::Deadlock);
  CHECK(resultOf("twoinput_2560x1280x16_fifo").verdict == Answer::Free);
  CHECK(resultOf("twoinput_2560x1280x16_lowered").verdict == Answer::Deadlock);
}

TEST_CASE("a part of a link that starts where the next does is empty, as the compiler makes it") {
  REQUIRE_CORPUS();
  const DesignReport report = reportOf(
      oracle::Sample::open(test::corpusDirectory() / "aie/runs/mm24_small_640x896x16_fifo.mlir"));
  CHECK(rulesOf(report, Severity::Error) == Ids{"aie-deadlock"});
}

}  // namespace causalcheck::aie
