#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/finding.h"
#include "causalcheck/driver/aie_json.h"
#include "oracles/aie_reader/generators.h"
#include "support/check.h"
#include "support/test.h"
#include "unit/aie_reader/reading.h"

namespace causalcheck::aie {
namespace {

const std::string kStorage = R"(
  %data = aie.buffer(%a) {sym_name = "data", address = 1024 : i32} : memref<4x8xi32>
  %other = aie.buffer(%a) {sym_name = "other", address = 2048 : i32} : memref<4x8xi32>
  %lock = aie.lock(%a, 3) {sym_name = "lock"}
  aie.shim_dma_allocation @in(%shim, MM2S, 1)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
)";

Lines core(const std::string& body, const std::string& declarations = "") {
  return onNpu(kStorage + declarations + " aie.core(%a) {" + body + "\n aie.end }").coreTrace();
}

Lines host(const std::string& body, const std::string& declarations = "") {
  return onNpu(kStorage + declarations + " aie.runtime_sequence(%x: memref<64xi16>) {" + body +
               "\n}")
      .hostTrace();
}

/// "rule line:column".
std::string refusal(std::string text) {
  Sources sources;
  SourceFile& file = sources.add("test.mlir", std::move(text));
  try {
    readMlir(file);
  } catch (const InputError& error) {
    const Finding& finding = error.findings().front();
    const LineColumn at = file.lineColumn(file.offsetOf(finding.span.begin));
    return std::string(finding.rule->id) + " " + std::to_string(at.line) + ":" +
           std::to_string(at.column);
  }
  return "read";
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST_CASE("structured and lowered control flow do what the source says") {
  std::size_t events = 0;
  for (std::uint32_t seed = 0; seed < 500; ++seed) {
    const oracle::RandomCore random = oracle::randomCore(seed);
    CAPTURE(random.structured, random.unstructured);
    REQUIRE(Reading(random.structured).coreTrace() == random.trace);
    const Reading blocks(random.unstructured);
    REQUIRE(blocks.coreTrace() == random.trace);
    events += random.trace.size();

    const auto loopsIn = [](const Reading& reading) {
      std::ptrdiff_t loops = 0;
      for (const Body& body : reading.designs[0].cores[0].program.bodies) {
        loops +=
            std::ranges::count_if(body, [](const Op& op) { return op.as<op::For>() != nullptr; });
      }
      return loops;
    };
    REQUIRE(loopsIn(blocks) == loopsIn(Reading(random.structured)));
  }
  CHECK(events > 1000);
}

TEST_CASE("a loop with a second way out is not taken for a counted one") {
  CHECK(core(R"(%c9 = arith.constant 9 : index
                cf.br ^head(%c0 : index)
              ^head(%i: index):
                %go = arith.cmpi slt, %i, %c9 : index
                cf.cond_br %go, ^body, ^done
              ^body:
                %stop = arith.cmpi eq, %i, %c2 : index
                cf.cond_br %stop, ^done, ^latch
              ^latch:
                aie.use_lock(%lock, Release, %i)
                %next = arith.addi %i, %c1 : index
                cf.br ^head(%next : index)
              ^done:)") == Lines{"release lock 0", "release lock 1"});
}

TEST_CASE("while, switch and affine ops keep their meaning") {
  CHECK(core(R"(%last = scf.while (%n = %c2) : (index) -> index {
                  %go = arith.cmpi ne, %n, %c0 : index
                  scf.condition(%go) %n : index
                } do {
                ^bb0(%m: index):
                  %buffer = scf.index_switch %m -> memref<4x8xi32>
                    case 2 { scf.yield %data : memref<4x8xi32> }
                    default { scf.yield %other : memref<4x8xi32> }
                  %v = memref.load %buffer[%m, %c1] : memref<4x8xi32>
                  %less = arith.subi %m, %c1 : index
                  scf.yield %less : index
                }
                aie.use_lock(%lock, Release, %last))") ==
        Lines{"load data+68 4", "load other+36 4", "release lock 0"});
  CHECK(core(R"(affine.for %i = 1 to min affine_map<()[s0] -> (s0 * 3, 9)>()[%c2] step 2 {
                  affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
                    %v = affine.load %data[%i floordiv 2, (%i - 6) mod 4] : memref<4x8xi32>
                  }
                })") == Lines{"load data+36 4", "load data+76 4"});
  CHECK(core(R"(cf.switch %c2 : i32, [ default: ^x(%c0 : index), 1: ^y, 2: ^x(%c1 : index) ]
              ^x(%n: index):
                aie.use_lock(%lock, Release, %n)
                cf.br ^y
              ^y:)") == Lines{"release lock 1"});
}

TEST_CASE("control ops are read in generic form") {
  CHECK(
      core(
          R"(%sum = "affine.for"(%c2, %c0) <{lowerBoundMap = affine_map<() -> (1)>, step = 1 : index,
                    operandSegmentSizes = array<i32: 0, 1, 1>, upperBoundMap = affine_map<()[s0] -> (s0 + 1)>}> ({
                ^bb0(%i: index, %so_far: index):
                  %low = "index.cmp"(%i, %c2) <{pred = #index<cmp_predicate ult>}> : (index, index) -> i1
                  %part = "scf.index_switch"(%low) <{cases = array<i64: 1>}> ({
                    "scf.yield"(%c2) : (index) -> () }, { "scf.yield"(%c1) : (index) -> () }) : (index) -> index
                  %more = "arith.addi"(%so_far, %part) : (index, index) -> index
                  aie.use_lock(%lock, Release, %more)
                  "affine.yield"(%more) : (index) -> ()
                }) : (index, index) -> index)") == Lines{"release lock 1", "release lock 3"});
}

TEST_CASE("casts follow the widths of their types") {
  CHECK(core(R"(%big = arith.constant 511 : i32
                %byte = arith.trunci %big : i32 to i8
                %s = arith.extsi %byte : i8 to i32   aie.use_lock(%lock, Release, %s)
                %u = arith.extui %byte : i8 to i32   aie.use_lock(%lock, Release, %u)
                %yes = arith.constant true
                %t = arith.extsi %yes : i1 to i32    aie.use_lock(%lock, Release, %t)
                %f = arith.constant 0x7F80 : bf16    aie.use_lock(%lock, Release, %f))") ==
        Lines{"release lock -1", "release lock 255", "release lock -1", "release lock ?"});
}

TEST_CASE("views resolve to bytes of their buffer") {
  CHECK(
      core(
          R"(%rows = memref.subview %data[%c1, 2] [2, 4] [1, 1] : memref<4x8xi32> to memref<2x4xi32, strided<[8, 1], offset: ?>>
                func.call @work(%c0, %rows) : (index, memref<2x4xi32, strided<[8, 1], offset: ?>>) -> ()
                %flat = memref.collapse_shape %other [[0, 1]] : memref<4x8xi32> into memref<32xi32>
                %v = vector.load %flat[%c2] : memref<32xi32>, vector<4xi32>
                memref.copy %data, %other : memref<4x8xi32> to memref<4x8xi32>)") ==
      Lines{"kernel work data+40 48", "load other+8 16", "load data+0 128",
            "store other+0 128 = ?"});
}

TEST_CASE("functions with bodies are inlined") {
  const std::string give = R"(func.func @give(%l: index, %n: index) -> index {
                                aie.use_lock(%l, Release, %n)
                                %more = arith.addi %n, %n : index
                                return %more : index
                              }
                              func.func @again() { call @again() : () -> () return })";
  CHECK(core(R"(%two = func.call @give(%lock, %c1) : (index, index) -> index
                %four = func.call @give(%lock, %two) : (index, index) -> index)",
             give) == Lines{"release lock 1", "release lock 2"});
  CHECK(core("func.call @again() : () -> ()", give) == Lines{"unknown"});
  CHECK(host("func.call @finish() : () -> ()",
             "func.func @finish() { aiex.npu.dma_wait {symbol = @out} return }") ==
        Lines{"wait S2MM 0 of tile (0, 0)"});
}

TEST_CASE("an op that is not known is passed, and noted if it could synchronise") {
  CHECK(
      core(
          R"(%r:2 = aievec.strange %c0 by [1 -> 2] {a = #x.y<z>} : !x.t<(a) -> b>, i32 aie.use_lock(%lock, Release, 1))") ==
      Lines{"release lock 1"});
  CHECK(core("%v = aievec.upd %data[%c0, %c0] : memref<4x8xi32>, vector<8xi32>") ==
        Lines{"kernel aievec.upd data+0 128"});
  CHECK(core("mine.barrier") == Lines{"unknown"});
  CHECK(core("%id = arith.index_cast %lock : index to i32 func.call @k(%id) : (i32) -> ()") ==
        Lines{"unknown"});
  CHECK(core("scf.forall (%i) in (2) { aie.use_lock(%lock, Release, 1) }") == Lines{"unknown"});
  CHECK(core("func.call @llvm.aie2.acquire(%c0, %c1) : (index, index) -> ()") == Lines{"unknown"});
  CHECK(core("%v = llvm.load %c0 : !llvm.ptr -> i32") == Lines{"unknown memory"});
  CHECK(onNpu("aiex.token(0)").designs[0].unmodelled.size() == 1);
  CHECK(onNpu("aie.switchbox(%a) { aie.surprise }").designs[0].unmodelled.size() == 1);
  CHECK(onNpu("aie.objectfifo @f(%a, {%b}, 2) {novel} : !aie.objectfifo<memref<4xi32>>")
            .designs[0]
            .unmodelled.size() == 1);
  CHECK(onNpu("aie.objectfifo @f(%a, {%b}, 2) {my.note} : !aie.objectfifo<memref<4xi32>>")
            .designs[0]
            .unmodelled.empty());
  CHECK(onNpu("aie.core(%a) { aie.end } {elf_file = \"a.elf\"}").coreTrace() == Lines{"unknown"});
}

TEST_CASE("every spelling of a host op means the same") {
  const Lines transfer{"queue MM2S 1 of tile (0, 0) x2, x+20 32"};
  CHECK(host("aiex.npu.dma_memcpy_nd(%x[0, 0, 1, 2][%c2, 1, 4, 4][0, 0, 8, 1]) {id = 0 : i64, "
             "metadata = @in} : memref<64xi16>") == transfer);
  CHECK(host("aiex.npu.dma_memcpy_nd(0, 0, %x[0, 0, 1, 2][2, 1, 4, 4][0, 0, 8]) {id = 0 : i64, "
             "metadata = @in} : memref<64xi16>") == transfer);
  CHECK(host("AIEX.ipu.dma_memcpy_nd(%c0, %c0, %x[0, 0, 1, 1][2, 1, 4, 2][0, 0, 4]) {id = 0, "
             "metadata = @in} : (i32)") == transfer);
  CHECK(
      host(
          R"("aiex.npu.dma_memcpy_nd"(%x, %c2) <{id = 0 : i64, metadata = @in, static_offsets = array<i64: 0, 0, 1, 2>,
                  static_sizes = array<i64: -9223372036854775808, 1, 4, 4>, static_strides = array<i64: 0, 0, 8, 1>}>
                  : (memref<64xi16>, i64) -> ())") == transfer);

  const Lines store{"store data+8 4 = 1"};
  CHECK(host("aiex.npu.rtp_write(@data, 2, %c1) : i32") == store);
  CHECK(host("aiex.npu.rtp_write(@data, 2, 1)") == store);
  CHECK(host("AIEX.ipu.rtp_write(0, 2, 2, 1) {buffer_sym_name = \"data\"}") == store);
  CHECK(host("aiex.npu.write32 {address = 0x200408 : ui32, value = 1 : ui32}") == store);
  CHECK(host("aiex.npu.write32(%c2, %c1) {buffer = @data} : i32, i32") == store);

  const Lines waits{"wait MM2S 1 of tile (0, 0)", "wait MM2S 1 of tile (1, 0)"};
  CHECK(host("aiex.npu.sync(%c0, %c0, %c1, %c1, %c2, %c1) : i32, i32, i32, i32, i32, i32") ==
        waits);
  CHECK(host("aiex.npu.sync {column = 0, row = 0, direction = 1, channel = 1, column_num = 2, "
             "row_num = 1}") == waits);

  const Lines task{"configure MM2S 1 of tile (0, 0) x3 token, x+4 16 packet 5"};
  CHECK(
      host(
          R"(%t = aiex.dma_configure_task(%shim, MM2S, 1, <pkt_type = 0, pkt_id = 5>) repeat %c2 : i32 {
                  aie.dma_bd(%x : memref<64xi16> offset = %c2 len = 8) aie.end } {issue_token = true})") ==
      task);
  CHECK(host(R"(%t = aiex.dma_configure_task_for @in { aie.dma_bd_packet(0, 5)
                  aie.dma_bd(%x : memref<64xi16>, 2, 8) aie.end } {issue_token = true, repeat_count = 2 : i32})") ==
        task);
  const std::string chain = R"(aie.bd_chain @c(%y: memref<64xi16>) {
      aie.dma_bd(%y : memref<64xi16> offset = 2 len = 8) {packet = #aie.packet_info<pkt_id = 5>} aie.end })";
  CHECK(host("%t = aiex.dma_start_bd_chain @c(%x) : (memref<64xi16>) on (%shim, MM2S, 1) "
             "{issue_token = true, repeat_count = 2}",
             chain) == task);
  CHECK(host("%t = aiex.dma_start_bd_chain_for @c(%x) : (memref<64xi16>) for @in {issue_token = "
             "true, repeat_count = 2}",
             chain) == task);
}

TEST_CASE("raw writes are decoded by address") {
  const auto write = [](const std::string& address, const std::string& value, int row = 2) {
    return "aiex.npu.write32 {column = 0, row = " + std::to_string(row) + ", address = " + address +
           ", value = " + value + "}\n";
  };
  CHECK(host(write("0x340D0", "7") + write("0x34048", "126", 0) + write("0x1D200", "0xF00", 0))
            .empty());
  CHECK(host(write("0x1F030", "5")) == Lines{"set lock 5"});
  CHECK(host(write("0x1DE18", "2")) == Lines{"reset MM2S 1 of tile (0, 2)"});
  CHECK(host(write("0x3F000", "1")) == Lines{"unknown"});
  CHECK(host(write("0x1DE00", "0x10000")) == Lines{"unknown"});
  CHECK(host("aiex.core_reset(%a)") == Lines{"unknown"});
  CHECK(host("aiex.npu.sync(%c0, %c0, %c0, %c0, %c1, %c1)",
             "%s = aie.logical_tile<ShimNOCTile>(?, ?)") == Lines{"unknown"});
  CHECK(host("aiex.core_reset(%a) " + write("0x32000", "1")) == Lines{"restart (0, 2)"});

  // 8 words at byte 2056, after taking 2 from lock 3 and before giving it 1.
  const std::string words =
      R"(memref.global @bd : memref<6xi32> = dense<[0x808008, 0, 0, 0, 0, 0x2047FC3]>)";
  const std::string fill = R"(%w = memref.get_global @bd : memref<6xi32>
                              aiex.npu.blockwrite(%w) {address = 0x21D020} : memref<6xi32> )";
  const Lines queued{
      "queue MM2S 0 of tile (0, 2) x3 token, acquire lock 2, other+8 32, release lock 1"};
  CHECK(host(fill + write("0x1DE14", "0x80020001"), words) == queued);
  const std::string push =
      "aiex.npu.push_queue(0, 2, MM2S : 0) {bd_id = 1, repeat_count = 2, issue_token = true}";
  CHECK(
      host(
          R"(aiex.npu.writebd {column = 0, row = 2, bd_id = 1, buffer_length = 8, buffer_offset = 2056, valid_bd = 1,
                  lock_acq_enable = 1, lock_acq_id = 3, lock_acq_val = -2, lock_rel_id = 3, lock_rel_val = 1})" +
          push) == queued);
  CHECK(host(fill + "scf.for %i = %c0 to %c1 step %c1 {" + push + "}", words) == queued);
  CHECK(host("aiex.npu.writebd {column = 0, row = 2, bd_id = 1, buffer_length = 8, valid_bd = 0}" +
             push)
            .front() == "unknown");
  // The second trip would queue another length.
  CHECK(
      host(fill + "scf.for %i = %c0 to %c2 step %c1 {" + push + write("0x1D020", "4") + "}", words)
          .front() == "unknown");
}

TEST_CASE("each release's spelling gives the same design") {
  const auto json = [](const std::string& text) { return writeJson(Reading(text).designs); };
  const std::string today = json(R"(aie.device(npu2) {
    %t = aie.tile(0, 2)
    %d = aie.buffer(%t) {sym_name = "d"} : memref<8xi32>
    %l = aie.lock(%t, 1) {init = 1 : i32, sym_name = "l"}
    aie.flow(%t, DMA : 1, %t, Core : 0)
    aie.switchbox(%t) { %s = aie.amsel<2> (1) aie.masterset(North : 3, %s) aie.packet_rules(DMA : 0) { aie.rule(31, 3, %s) } }
    aie.mem(%t) {
      %one = arith.constant 1 : i32
      %0 = aie.dma_start(MM2S, 1, ^bd, ^end)
    ^bd:
      aie.use_lock(%l, AcquireGreaterEqual, %one)
      aie.dma_bd(%d : memref<8xi32> offset = 0 len = 8 sizes = [2, 4] strides = [1, 2])
      aie.use_lock(%l, Release, %one)
      aie.next_bd ^bd
    ^end:
      aie.end
    } })");
  CHECK(today == json(R"(module @m { AIE.device(npu2) {
    %t = AIE.tile(0, 2)
    %d = AIE.buffer(%t) : memref<8 x i32, 2 : i32>
    %l = AIE.lock(%t, 0x1) {init = 1}
    AIE.flow(%t, "DMA" : 1, %t, CORE : 0)
    AIE.switchbox(%t) { %s = AIE.amsel<2>(1) AIE.masterset(NORTH : 3, %s) AIE.packetrules("DMA" : 0) { AIE.rule(0x1F, 3, %s) } }
    AIE.mem(%t) {
      AIE.dmaStart("MM2S1", ^bd, ^end)
    ^bd:
      AIE.useLock(%l, "AcquireGreaterEqual")
      AIE.dmaBd(<%d : memref<8xi32>, 0, 8>, 0, [<wrap = 2, stepsize = 1>, <wrap = 4, stepsize = 2>])
      AIE.useLock(%l, "Release", 1)
      cf.br ^bd
    ^end:
      AIE.end
    } } })"));
  CHECK(today == json(R"(!row = memref<8xi32>
    #dims = #aie<bd_dim_layout_array[<size = 2, stride = 1>, <size = 4, stride = 2>]>
    aie.device(npu2) @main {
    %t = aie.logical_tile<CoreTile>(0, 2)
    aie.mem(%t) {
      aie.dma(MM2S, 1) [{
        %b = aie.get_buffer @d : !row
        aie.use_lock(@l, Release, 1)
        aie.dma_bd(%b : !row) {dimensions = #dims}
        aie.use_lock(@l, AcquireGreaterEqual, 1)
      }]
      aie.end
    }
    aie.buffer @d(%t) : !row
    aie.lock @l(%t, 1) {init = 1 : i32}
    aiex.multicast(%t, DMA : 1) { aiex.multi_dest<%t, Core : 0> }
    "aie.switchbox"(%t) ({
      %s = "aie.amsel"() <{arbiterID = 2 : i8, msel = 1 : i8}> : () -> index
      %m = "aie.masterset"(%s) <{dest_bundle = 5 : i32, dest_channel = 3 : i32}> : (index) -> index
      "aie.packet_rules"() <{sourceBundle = 1 : i32, sourceChannel = 0 : i32}> ({
        "aie.rule"(%s) <{mask = 31 : i8, value = 3 : i8}> : (index) -> ()
      }) : () -> ()
    }) : (index) -> index })"));
}

TEST_CASE("chains that share their descriptors count them once, as JSON too") {
  std::string blocks =
      "aie.dma_start(MM2S, 0, ^d0, ^next) ^next: aie.dma_start(MM2S, 1, ^d0, ^d16)";
  for (int index = 0; index < 16; ++index) {
    blocks += " ^d" + std::to_string(index) +
              ": aie.dma_bd(%data : memref<4x8xi32>) aie.next_bd ^d" + std::to_string(index + 1);
  }
  const std::string json =
      writeJson(onNpu(kStorage + "aie.mem(%a) {" + blocks + " ^d16: aie.end }").designs);
  CHECK(
      test::checkText("shared.json", json).designs.at(0).is(Property::WellFormed, Outcome::Holds));
}

TEST_CASE("a whole array in generic form is read and well-formed") {
  const std::string text = oracle::genericArray(2, 4);
  const Reading reading(text);
  CHECK(reading.designs[0].cores.size() == 32);
  CHECK(reading.hostTrace().size() == 64);
  CHECK(reading.coreTrace().at(2) == "store buf0_2+4 4 = ?");
  const DesignReport report = test::checkText("array.mlir", text).designs.at(0);
  CHECK(report.is(Property::WellFormed, Outcome::Holds));
  CHECK(report.is(Property::Routed, Outcome::Holds));
}

TEST_CASE("a file may have several parts and devices, or no device op") {
  const Reading reading(R"(module { aie.device(npu1) @first { } aie.device(npu2) @second { } }
                           // -------- only a rule
                           aie.device(npu2) @third { }
                           // -----
                           // -----
                           %t = aie.tile(7, 3))");
  Lines found;
  for (const Design& design : reading.designs) {
    found.push_back(design.name + " " + std::string(design.device->name) + " " +
                    std::to_string(design.part));
  }
  CHECK(found == Lines{"first npu1 0", "second npu2 0", "third npu2 0", "main xcvc1902 1"});
}

TEST_CASE("a comment ends at any line ending") {
  CHECK(Reading("// a\raie.device(npu2) {} // b\r\naie.device(npu2) @two {}").designs.size() == 2);
}

TEST_CASE("locations lead back to the user's program") {
  const Reading reading(R"(#inner = loc("lib.py":7:3)
    aie.device(npu2) {
      %a = aie.tile(0, 2) loc("design.py":4:2)
      %b = aie.tile(0, 3) loc(callsite(#inner at #outer))
      %c = aie.tile(0, 4) loc(fused[unknown, "name"("design.py":9:1)])
      %d = aie.tile(0, 5) loc(#circle)
    } loc(unknown)
    #outer = loc("design.py":12:5)
    #circle = loc(fused[#circle, #circle]))");
  Lines found;
  for (const Tile& tile : reading.designs[0].tiles) {
    found.emplace_back();
    for (const Origin& origin : reading.sources.files()[0].originsOf(tile.span)) {
      found.back() += std::string(origin.file) + ":" + std::to_string(origin.position.line) + " ";
    }
  }
  CHECK(found == Lines{"design.py:4 ", "lib.py:7 design.py:12 ", "design.py:9 ", ""});
}

TEST_CASE("malformed text is refused at its place") {
  CHECK(refusal("aie.device(npu2) {\n %t = aie.tile(0, 2\n}") == "input-syntax 3:1");
  CHECK(refusal("aie.device(npu2) {\n %t = aie.tile(0, 2) ; }") == "input-syntax 2:22");
  CHECK(refusal("aie.device(npu2) {\n tile(0, 2) }") == "input-syntax 2:2");
  CHECK(refusal("aie.device(npu2) { aie.core(%t) {a = \"x\n\"} }") == "input-syntax 1:38");
  CHECK(refusal("aie.device(npu2) {\n %t = aie.tile(0) }") == "input-missing-key 2:2");
  CHECK(refusal("aie.device(npu2) { %t = aie.tile(0, 99999999999) }") == "input-bad-value 1:37");
  CHECK(refusal("aie.device(npu9) { }") == "input-bad-value 1:12");
  CHECK(refusal("aie.device(npu2) { aie.core(%t) { aie.end } }") == "input-unknown-id 1:29");
  CHECK(refusal("%t = aie.tile(1, 2) aie.flow(%t, Up : 0, %t, DMA : 0)") == "input-bad-value 1:34");
  CHECK(refusal("%t = aie.tile(1, 2) aie.core(%t) { cf.br ^x }") == "input-unknown-id 1:42");
  CHECK(refusal("%t = aie.tile(1, 2) aie.lock @l(%t) aie.lock @l(%t)") ==
        "input-duplicate-id 1:47");
  CHECK(refusal("module { func.func private @f() }") == "input-unreadable 1:1");
}

TEST_CASE("input that would expand or nest without bound is refused") {
  CHECK(refusal("aie.device(npu2) {a = " + repeated("[", 100'000)).starts_with("input-limit"));
  std::string aliases = "#a0 = [1, 2]\n";
  std::string calls = "%t = aie.tile(1, 2) func.func @f0() { return }\n";
  for (int level = 1; level <= 60; ++level) {
    aliases += fmt::format("#a{0} = [#a{1}, #a{1}]\n", level, level - 1);
    calls +=
        fmt::format("func.func @f{0}() {{ call @f{1}() call @f{1}() return }}\n", level, level - 1);
  }
  CHECK(refusal(aliases).starts_with("input-limit"));
  CHECK(refusal(calls + "aie.core(%t) { func.call @f60() : () -> () aie.end }")
            .starts_with("input-limit"));
}

TEST_CASE("a design that is cut off anywhere is refused") {
  const std::string text =
      test::readFile(test::projectDirectory() / "tests/cases/aie/fifo_features.mlir");
  const std::size_t last = text.rfind('}');
  for (std::size_t length = 0; length <= last; ++length) {
    CAPTURE(length);
    REQUIRE(refusal(text.substr(0, length)) != "read");
  }
  CHECK(refusal(text) == "read");
}

}  // namespace
}  // namespace causalcheck::aie
