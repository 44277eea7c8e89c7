#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <random>

#include "causalcheck/analysis/aie/structure.h"
#include "support/test.h"
#include "unit/aie_reader/reading.h"

namespace causalcheck::aie {
namespace {

std::string fifo(const std::string& head, int words = 4, const std::string& tail = "") {
  return fmt::format("aie.objectfifo @{} : !aie.objectfifo<memref<{}xi32>> {}\n", head, words,
                     tail);
}

std::string coreThatTakes(const std::string& tile, const std::string& port, int count) {
  return fmt::format(
      "aie.core({}) {{ %v = aie.objectfifo.acquire @f({}, {}) : "
      "!aie.objectfifosubview<memref<4xi32>> aie.end }}\n",
      tile, port, count);
}

std::vector<int> depthsOf(const std::string& body) {
  return onNpu(body).lowered().fifos[FifoId(0)].poolDepths;
}

/// One line for each chain on the mem tile.
Lines memChains(const std::string& body) {
  Design design = onNpu(body).lowered();
  REQUIRE(checkStructure(design).empty());
  Program program;
  for (const Chain& chain : design.chains) {
    if (design.tiles[chain.channel.tile].kind != TileKind::Mem) continue;
    program.bodies[Program::kEntry].push_back({{}, op::QueueTask{program.tasks.add(chain)}});
  }
  return oracle::traceOf(design, program);
}

TEST_CASE("pools get the depths that the compiler gives them") {
  using Depths = std::vector<int>;
  const std::string users = coreThatTakes("%a", "Produce", 1) + coreThatTakes("%far", "Consume", 3);
  CHECK(depthsOf(fifo("f(%a, {%b}, 4 : i32)") + coreThatTakes("%b", "Consume", 1)) == Depths{4});
  CHECK(depthsOf(fifo("f(%a, {%b}, 4 : i32) {via_DMA = true}") +
                 coreThatTakes("%b", "Consume", 1)) == Depths{4, 2});
  CHECK(depthsOf(fifo("f(%a dimensionsToStream [<size = 4, stride = 1>], {%b}, 3 : i32)")) ==
        Depths{3, 3});
  CHECK(depthsOf(fifo("f(%a, {%far}, 5 : i32)") + users) == Depths{2, 4});
  CHECK(depthsOf(fifo("f(%a, {%far}, 1 : i32)") + users) == Depths{1, 4});
  CHECK(depthsOf(fifo("f(%a, {%far}, [3, 2])") + users) == Depths{3, 2});
  CHECK(depthsOf(fifo("f(%a, {%far dimensionsFromStream [<size = 4, stride = 1>]}, [3, 2])") +
                 users) == Depths{3, 4});
  const std::string reordering = "f(%a, {%far dimensionsFromStream [<size = 4, stride = 1>]}, ";
  const std::string single = coreThatTakes("%far", "Consume", 1);
  CHECK(depthsOf(fifo(reordering + "[2, 1])") + single) == Depths{2, 1});
  CHECK(depthsOf(fifo(reordering + "[1, 3])") + single) == Depths{1, 2});
  CHECK(depthsOf(fifo("f(%shim, {%mem, %far}, 3 : i32)") + coreThatTakes("%far", "Consume", 1)) ==
        Depths{0, 3, 2});
  CHECK(depthsOf(fifo("f(%a, {%far}, 0 : i32)") + users) == Depths{0, 0});
}

/// An acquire that gives its object directly, as only later releases print it.
std::string laterCore(const std::string& tile, const std::string& port) {
  return fmt::format(
      "aie.core({}) {{ %o = aie.objectfifo.acquire @f({}) : memref<4xi32> aie.end }}\n", tile,
      port);
}

TEST_CASE("the spelling of acquires says which release's depths apply") {
  using Depths = std::vector<int>;
  const std::string later = laterCore("%a", "Produce");
  CHECK(depthsOf(fifo("f(%a, {%b}, [1, 3])") + coreThatTakes("%a", "Produce", 1)) == Depths{1});
  CHECK(depthsOf(fifo("f(%a, {%b}, [1, 3])") + later) == Depths{3});
  CHECK(depthsOf(fifo("f(%a, {%far}, [4, 3])") + later) == Depths{2, 3});
  CHECK(depthsOf(fifo("f(%a, {%far dimensionsFromStream [<size = 4, stride = 1>]}, [2, 3])") +
                 laterCore("%far", "Consume")) == Depths{2, 3});
  const Design partlyFull =
      onNpu(fifo("f(%a, {%b}, [1, 3])", 4, "= [dense<1> : memref<4xi32>]") + later).lowered();
  CHECK(partlyFull.locks[LockId(0)].initial == 2);
  CHECK(partlyFull.locks[LockId(1)].initial == 1);
}

TEST_CASE("an iteration count bounds the chains that its release bounds") {
  const auto consumerRuns = [](const std::string& head, const std::string& cores) {
    const Design design =
        onNpu("%next = aie.tile(2, 1)" + fifo(head + " {repeat_count = 2, iter_count = 5}") + cores)
            .lowered();
    return design.chains.back().loopsTo ? 0 : design.chains.back().runs.value;
  };
  CHECK(consumerRuns("f(%mem, {%a}, 2)", coreThatTakes("%a", "Consume", 1)) == 0);
  CHECK(consumerRuns("f(%mem, {%next}, 2)", "") == 5);
  CHECK(consumerRuns("f(%mem, {%a}, 2)", laterCore("%a", "Consume")) == 10);
}

TEST_CASE("shared memory lies where both cores reach it") {
  const auto holder = [](const std::string& body) {
    const Design design = onNpu("%east = aie.tile(1, 2) %corner = aie.tile(1, 3)" + body).lowered();
    return design.flows.empty() ? describe(design, *design.buffers.back().tile) : "DMA";
  };
  CHECK(holder(fifo("f(%a, {%east}, 2)")) == "(0, 2)");
  CHECK(holder(fifo("f(%east, {%a}, 2)")) == "(0, 2)");
  CHECK(holder(fifo("f(%a, {%b}, 2)") + "aie.objectfifo.allocate @f(%b)") == "(0, 3)");
  CHECK(holder(fifo("f(%a, {%corner}, 2)")) == "DMA");
}

TEST_CASE("a FIFO between unplaced cores can be lowered either way") {
  const Reading reading =
      onNpu("%p = aie.logical_tile<CoreTile>(?, ?) %q = aie.logical_tile<CoreTile>(1, ?)" +
            fifo("f(%p, {%q}, 2)") + fifo("g(%shim, {%p}, 2)"));
  CHECK(fifosDependingOnPlacement(reading.designs[0]) == std::vector{FifoId(0)});
  Design design = reading.designs[0];
  CHECK(lowerFifos(design).fifos[FifoId(0)].usesDma);
  design.fifos[FifoId(0)].assumeAdjacent = true;
  CHECK_FALSE(lowerFifos(design).fifos[FifoId(0)].usesDma);
  CHECK(checkStructure(lowerFifos(design)).empty());
}

TEST_CASE("a link is one pool, of the larger object") {
  CHECK(memChains(fifo("i(%shim, {%mem}, 2)", 4) + fifo("o(%mem, {%a}, 1)", 8) +
                  "aie.objectfifo.link [@i] -> [@o] ([] [])") ==
        Lines{"queue S2MM 0 of tile (0, 1) x*, acquire o_prod_lock_0 1, o_buff_0+0 32, release "
              "o_cons_lock_0 1",
              "queue MM2S 0 of tile (0, 1) x*, acquire o_cons_lock_0 1, o_buff_0+0 32, release "
              "o_prod_lock_0 1"});
}

TEST_CASE("each part of a join has its own locks, and runs up to the next offset") {
  const std::string fifos =
      fifo("x(%a, {%mem}, 2)", 2) + fifo("y(%b, {%mem}, 2)", 2) + fifo("o(%mem, {%shim}, 1)", 8);
  const Lines chains{
      "queue S2MM 0 of tile (0, 1) x*, acquire o_prod_lock_0 1, o_buff_0+0 8, release "
      "o_cons_lock_0 1",
      "queue S2MM 1 of tile (0, 1) x*, acquire o_prod_lock_1 1, o_buff_0+8 24, release "
      "o_cons_lock_1 1",
      "queue MM2S 0 of tile (0, 1) x*, acquire o_cons_lock_0 1, o_buff_0+0 8, release "
      "o_prod_lock_0 1, "
      "acquire o_cons_lock_1 1, o_buff_0+8 24, release o_prod_lock_1 1"};
  CHECK(memChains(fifos + "aie.objectfifo.link [@x, @y] -> [@o] ([0, 2] [])") == chains);
  CHECK(memChains(R"(
    aie.objectfifo.pool @p(%mem) {depth = 1 : i32} : memref<8xi32> {
      aie.objectfifo.segment @s0 {offset = 0 : i32, size = 2 : i32}
      aie.objectfifo.segment @s1 {offset = 2 : i32, size = 6 : i32}
    }
    aie.route_endpoint @x(%shim) DMA  aie.route_endpoint @y(%shim) DMA  aie.route_endpoint @host(%shim) DMA
    aie.objectfifo.dma_endpoint @x_in(%mem) fills @p {segments = [@s0]}
    aie.objectfifo.dma_endpoint @y_in(%mem) fills @p {segments = [@s1]}
    aie.objectfifo.dma_endpoint @o_out(%mem) drains @p {fifoName = "o", segments = [@s0, @s1]}
    aie.route from @x to [@x_in]  aie.route from @y to [@y_in]  aie.route from @o_out to [@host])") ==
        chains);
}

TEST_CASE("repeat and iteration counts scale locks and runs") {
  CHECK(memChains(fifo("i(%shim, {%mem}, 1)") +
                  fifo("o(%mem, {%a}, 1) {repeat_count = 2, iter_count = 5}") +
                  "aie.objectfifo.link [@i] -> [@o] ([] [])") ==
        Lines{"queue S2MM 0 of tile (0, 1) x*, acquire i_cons_prod_lock_0 2, i_cons_buff_0+0 16, "
              "release i_cons_cons_lock_0 2",
              "queue MM2S 0 of tile (0, 1) x5, acquire i_cons_cons_lock_0 1, i_cons_buff_0+0 16, "
              "release i_cons_prod_lock_0 1, "
              "acquire i_cons_cons_lock_0 1, i_cons_buff_0+0 16, release i_cons_prod_lock_0 1"});
  const std::string values = "= [dense<1> : memref<4xi32>]";
  CHECK(memChains(fifo("w(%mem, {%a}, 1) {iter_count = 3}", 4, values)) ==
        Lines{"queue MM2S 0 of tile (0, 1) x3, w_buff_0+0 16"});
  const Design full = onNpu(fifo("w(%mem, {%a}, 1) {repeat_count = 3}", 4, values)).lowered();
  CHECK(full.locks[LockId(0)].initial == 0);
  CHECK(full.locks[LockId(1)].initial == 3);
}

TEST_CASE("channels are the lowest that are neither pinned nor written by hand") {
  const Reading reading =
      onNpu("aie.flow(%mem, DMA : 0, %far, DMA : 0)" + fifo("f(%mem, {%shim}, 2)") +
            fifo("g(%mem, {%shim}, 2) {prod_dma_channel = 1, cons_dma_channels = array<i32: 0>}") +
            "aie.runtime_sequence() { aiex.npu.dma_wait {symbol = @f_shim_alloc} }");
  CHECK(reading.lowered().flows.at(1).source.port.number == 2);
  CHECK(reading.hostTrace() == Lines{"wait S2MM 1 of tile (0, 0)"});
}

TEST_CASE("pools between cores are FIFOs, and other shapes are not modelled") {
  const std::string pool = R"(aie.objectfifo.pool @p(%a) {depth = 2 : i32} : memref<4xi32>
                              aie.objectfifo.core_endpoint @reader(%b) drains @p
                              aie.core(%b) {
                                %x, %y = aie.objectfifo.acquire @reader (2) : memref<4xi32>, memref<4xi32>
                                func.call @k(%y) : (memref<4xi32>) -> ()
                                aie.objectfifo.release @reader (1)
                                aie.end
                              })";
  CHECK(onNpu(pool + "aie.objectfifo.core_endpoint @writer(%a) fills @p").coreTrace() ==
        Lines{"acquire p_cons_lock_0 2", "kernel k p_buff_1+0 16", "release p_prod_lock_0 1"});
  CHECK(onNpu(pool).designs[0].unmodelled.size() == 1);
}

TEST_CASE("a core's acquires and releases behave like a queue of objects") {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const bool isAie1 = seed % 2 == 0;
    const std::size_t depth = random() % 5 + 1;
    std::string body;
    Lines expected;
    std::deque<std::size_t> held;
    std::size_t next = 0;
    for (int step = 0; step < 12; ++step) {
      const std::size_t wanted = random() % depth + 1;
      const std::size_t used = random() % wanted;
      body += fmt::format(
          R"(%v{0} = aie.objectfifo.acquire @f(Consume, {1}) : !aie.objectfifosubview<memref<4xi32>>
                             %o{0} = aie.objectfifo.subview.access %v{0}[{2}] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
                             func.call @k(%o{0}) : (memref<4xi32>) -> () )",
          step, wanted, used);
      if (!isAie1 && wanted > held.size())
        expected.push_back(fmt::format("acquire f_cons_lock_0 {}", wanted - held.size()));
      while (held.size() < wanted) {
        held.push_back(next++ % depth);
        if (isAie1) expected.push_back(fmt::format("await f_lock_{} 1", held.back()));
      }
      expected.push_back(fmt::format("kernel k f_buff_{}+0 16", held[used]));
      const std::size_t given = random() % (held.size() + 1);
      if (given == 0) continue;
      body += fmt::format("aie.objectfifo.release @f(Consume, {})\n", given);
      if (!isAie1) expected.push_back(fmt::format("release f_prod_lock_0 {}", given));
      for (std::size_t count = 0; count < given; ++count, held.pop_front()) {
        if (isAie1) expected.push_back(fmt::format("release f_lock_{} 0", held.front()));
      }
    }
    const std::string text = fmt::format(
        "aie.device({}) {{ %a = aie.tile(1, 2) %b = aie.tile(1, 3) {} aie.core(%b) {{ {} aie.end "
        "}} }}",
        isAie1 ? "xcvc1902" : "npu2", fifo(fmt::format("f(%a, {{%b}}, {})", depth)), body);
    CAPTURE(text);
    REQUIRE(Reading(text).coreTrace() == expected);
  }
}

}  // namespace
}  // namespace causalcheck::aie
