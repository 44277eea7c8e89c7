#include <fmt/format.h>

#include "oracles/aie_reader/generators.h"

namespace causalcheck::aie::oracle {
namespace {

constexpr int kColumns = 8;
constexpr int kRows = 6;

/// `{0}` names the tile, `{1}` and `{2}` are its column and row, `{3}` is the body of the loop
/// and `{4}` the connection onwards.
constexpr std::string_view kCoreTile = R"(
%buf{0} = "aie.buffer"(%t{0}) <{{sym_name = "buf{0}"}}> : (index) -> memref<256xi32>
%free{0} = "aie.lock"(%t{0}) <{{init = 1 : i32, lockID = 0 : i32, sym_name = "free{0}"}}> : (index) -> index
%full{0} = "aie.lock"(%t{0}) <{{init = 0 : i32, lockID = 1 : i32, sym_name = "full{0}"}}> : (index) -> index
"aie.flow"(%t{1}_0, %t{0}) <{{dest_bundle = 1 : i32, dest_channel = 0 : i32, source_bundle = 1 : i32, source_channel = 0 : i32}}> : (index, index) -> ()
%mem{0} = "aie.mem"(%t{0}) ({{
  %start = "aie.dma_start"()[^bd, ^end] <{{channel_dir = 0 : i32, channel_index = 0 : i32, repeat_count = 0 : i32}}> : () -> i1
^bd:
  "aie.use_lock"(%free{0}) <{{action = 2 : i32, value = 1 : i32}}> : (index) -> ()
  "aie.dma_bd"(%buf{0}) <{{len = 256 : i32, offset = 0 : i32}}> : (memref<256xi32>) -> ()
  "aie.use_lock"(%full{0}) <{{action = 1 : i32, value = 1 : i32}}> : (index) -> ()
  "aie.next_bd"()[^bd] : () -> ()
^end:
  "aie.end"() : () -> ()
}}) : (index) -> index
%core{0} = "aie.core"(%t{0}) ({{
  %c0 = "arith.constant"() <{{value = 0 : index}}> : () -> index
  %c1 = "arith.constant"() <{{value = 1 : index}}> : () -> index
  %trips = "arith.constant"() <{{value = 9223372036854775807 : index}}> : () -> index
  "scf.for"(%c0, %trips, %c1) ({{
  ^bb0(%trip: index):
{3}    "scf.yield"() : () -> ()
  }}) : (index, index, index) -> ()
  "aie.end"() : () -> ()
}}) : (index) -> index
%box{0} = "aie.switchbox"(%t{0}) ({{
  "aie.connect"() <{{dest_bundle = 1 : i32, dest_channel = 0 : i32, source_bundle = 3 : i32, source_channel = 0 : i32}}> : () -> ()
{4}  "aie.end"() : () -> ()
}}) : (index) -> index
)";

/// `{0}` names the tile and `{1}` numbers the object.
constexpr std::string_view kObject =
    R"(    %n{1} = "arith.constant"() <{{value = {1} : i32}}> : () -> i32
    "aie.use_lock"(%full{0}) <{{action = 2 : i32, value = 1 : i32}}> : (index) -> ()
    %x{1} = "memref.load"(%buf{0}, %c0) : (memref<256xi32>, index) -> i32
    %y{1} = "arith.addi"(%x{1}, %n{1}) <{{overflowFlags = #arith.overflow<none>}}> : (i32, i32) -> i32
    "memref.store"(%y{1}, %buf{0}, %c1) : (i32, memref<256xi32>, index) -> ()
    "aie.use_lock"(%free{0}) <{{action = 1 : i32, value = 1 : i32}}> : (index) -> ()
)";

constexpr std::string_view kTransfer =
    R"(  "aiex.npu.dma_memcpy_nd"(%data) <{{id = 0 : i64, issue_token = true, metadata = @in{0}, operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 0, {1}>, static_sizes = array<i64: 1, 1, 1, 256>, static_strides = array<i64: 0, 0, 0, 1>}}> : (memref<?xi32>) -> ()
  "aiex.npu.dma_wait"() <{{symbol = @in{0}}}> : () -> ()
)";

/// From a port to the North port of this number. Bundles are given by number.
std::string northward(int bundle, int from, int to) {
  return fmt::format(
      R"(  "aie.connect"() <{{dest_bundle = 5 : i32, dest_channel = {} : i32, source_bundle = {} : i32, source_channel = {} : i32}}> : () -> ())"
      "\n",
      to, bundle, from);
}

std::string routeThrough(std::string_view op, const std::string& tile,
                         const std::string& connection) {
  return fmt::format("\"aie.{}\"(%t{}) ({{\n{}  \"aie.end\"() : () -> ()\n}}) : (index) -> ()\n",
                     op, tile, connection);
}

}  // namespace

std::string genericArray(int objects, int transfers) {
  std::string text = "\"builtin.module\"() ({\n\"aie.device\"() <{device = 8 : i32}> ({\n";
  std::string sequence;
  for (int column = 0; column < kColumns; ++column) {
    for (int row = 0; row < kRows; ++row) {
      const std::string tile = fmt::format("{}_{}", column, row);
      text +=
          fmt::format("%t{} = \"aie.tile\"() <{{col = {} : i32, row = {} : i32}}> : () -> index\n",
                      tile, column, row);
      if (row == 0) text += routeThrough("shim_mux", tile, northward(1, 0, 3));
      if (row < 2) {
        text += routeThrough("switchbox", tile, northward(3, row == 0 ? 3 : 0, 0));
        continue;
      }
      std::string body;
      for (int object = 0; object < objects; ++object) body += fmt::format(kObject, tile, object);
      text += fmt::format(kCoreTile, tile, column, row, body,
                          row + 1 < kRows ? northward(3, 0, 0) : "");
    }
    text += fmt::format(
        R"("aie.shim_dma_allocation"(%t{0}_0) <{{channel_dir = 1 : i32, channel_index = 0 : i64, sym_name = "in{0}"}}> : (index) -> ())"
        "\n",
        column);
    for (int index = 0; index < transfers; ++index)
      sequence += fmt::format(kTransfer, column, 256 * index);
  }
  return text + "\"aie.runtime_sequence\"() ({\n^bb0(%data: memref<?xi32>):\n" + sequence +
         "}) : () -> ()\n\"aie.end\"() : () -> ()\n}) : () -> ()\n}) : () -> ()\n";
}

}  // namespace causalcheck::aie::oracle
