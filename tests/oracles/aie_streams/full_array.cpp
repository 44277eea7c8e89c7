#include "oracles/aie_streams/full_array.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

namespace causalcheck::test {
namespace {

constexpr int kCores = 4;
constexpr int kObjectWords = 64;
constexpr int kBroadcastId = 8;

/// One descriptor of a looping chain, which moves the one object of a pool.
struct Transfer {
  std::string pool;
  std::optional<int> packet;
};

class ArrayWriter {
 public:
  ArrayWriter(int arbiters, int trips) : arbiters_(arbiters), trips_(trips) {}

  void addColumn(int column) {
    column_ = column;
    for (int row = 0; row < 2 + kCores; ++row)
      text_ += fmt::format("{} = aie.tile({}, {})\n", tile(row), column, row);
    addMemTile();
    for (int core = 0; core < kCores; ++core) addCore(core);
    addShim();
  }

  std::string finish() const {
    return fmt::format(
        "module {{\naie.device(npu2) {{\n%one = arith.constant 1 : i32\n"
        "func.func private @work(memref<64xi32>, memref<64xi32>, memref<64xi32>)\n{}"
        "aie.runtime_sequence(%in : memref<?xi32>, %out : memref<?xi32>) {{\n{}{}}}\n}}\n}}\n",
        text_, transfers_, waits_);
  }

 private:
  std::string tile(int row) const { return fmt::format("%t{}_{}", column_, row); }
  std::string pool(int row, std::string_view name) const {
    return fmt::format("{}_{}_{}", name, column_, row);
  }

  void addPool(int row, std::string_view name) {
    text_ += fmt::format(
        "%{0} = aie.buffer({1}) {{sym_name = \"{0}\"}} : memref<64xi32>\n"
        "%{0}_free = aie.lock({1}) {{init = 1 : i32, sym_name = \"{0}_free\"}}\n"
        "%{0}_full = aie.lock({1}) {{init = 0 : i32, sym_name = \"{0}_full\"}}\n",
        pool(row, name), tile(row));
  }

  static std::string channel(bool sends, int number, const std::vector<Transfer>& transfers) {
    const std::string name = fmt::format("{}{}", sends ? "send" : "take", number);
    std::string text = fmt::format("  aie.dma_start({0}, {1}, ^{2}_0, ^after_{2})\n",
                                   sends ? "MM2S" : "S2MM", number, name);
    for (std::size_t index = 0; index < transfers.size(); ++index) {
      const Transfer& transfer = transfers[index];
      const std::string packet =
          transfer.packet ? fmt::format(" {{packet = #aie.packet_info<pkt_type = 0, pkt_id = {}>}}",
                                        *transfer.packet)
                          : "";
      text += fmt::format(
          "^{0}_{1}:\n  aie.use_lock(%{2}_{3}, AcquireGreaterEqual, %one)\n"
          "  aie.dma_bd(%{2} : memref<64xi32> offset = 0 len = 64){4}\n"
          "  aie.use_lock(%{2}_{5}, Release, %one)\n  aie.next_bd ^{0}_{6}\n",
          name, index, transfer.pool, sends ? "full" : "free", packet, sends ? "free" : "full",
          (index + 1) % transfers.size());
    }
    return text + fmt::format("^after_{}:\n", name);
  }

  void addPacketFlow(int id, int fromRow, int fromChannel, int toRow, int toChannel) {
    text_ += fmt::format(
        "aie.packet_flow({}) {{\n  aie.packet_source<{}, DMA : {}>\n  aie.packet_dest<{}, DMA : "
        "{}>\n}}\n",
        id, tile(fromRow), fromChannel, tile(toRow), toChannel);
  }

  /// The next route through the switchbox that is being written.
  std::string switched(const std::string& input, int id, const std::vector<std::string>& outputs) {
    const int route = routes_++;
    std::string text =
        fmt::format("  %s{} = aie.amsel<{}> ({})\n", route, route % arbiters_, route / arbiters_);
    for (const std::string& output : outputs)
      text += fmt::format("  aie.masterset({}, %s{})\n", output, route);
    return text + fmt::format("  aie.packet_rules({}) {{\n    aie.rule(31, {}, %s{})\n  }}\n",
                              input, id, route);
  }

  static std::string port(std::string_view bundle, int number) {
    return fmt::format("{} : {}", bundle, number);
  }

  void addMemTile() {
    std::vector<Transfer> scattered;
    std::vector<Transfer> gathered;
    std::string channels;
    std::string routes;
    routes_ = 0;
    addPool(1, "b");
    for (int core = 0; core < kCores; ++core) {
      const std::string in = fmt::format("a{}", core);
      const std::string out = fmt::format("c{}", core);
      addPool(1, in);
      addPool(1, out);
      scattered.push_back({pool(1, in)});
      gathered.push_back({pool(1, out)});
      channels += channel(true, core, {{.pool = pool(1, in), .packet = core}}) +
                  channel(false, core, {gathered.back()});
      routes += switched(port("DMA", core), core, {port("North", core)});
      routes += switched(port("North", core), kCores + core, {port("DMA", core)});
    }
    channels += channel(false, 4, scattered) + channel(false, 5, {{pool(1, "b")}}) +
                channel(true, 5, gathered);
    channels += channel(true, 4, {{.pool = pool(1, "b"), .packet = kBroadcastId}});
    routes += switched("DMA : 4", kBroadcastId, {"North : 4"});
    text_ += fmt::format(
        "aie.memtile_dma({0}) {{\n{1}  aie.end\n}}\naie.switchbox({0}) {{\n{2}"
        "  aie.connect<South : 0, DMA : 4>\n  aie.connect<South : 1, DMA : 5>\n"
        "  aie.connect<DMA : 5, South : 0>\n}}\n",
        tile(1), channels, routes);
  }

  void addCore(int core) {
    const int row = 2 + core;
    for (const char* name : {"a", "b", "c"}) addPool(row, name);
    addPacketFlow(core, 1, core, row, 0);
    addPacketFlow(kBroadcastId, 1, 4, row, 1);
    addPacketFlow(kCores + core, row, 0, 1, core);
    text_ += fmt::format(R"(aie.core({0}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant {4} : index
  scf.for %i = %c0 to %trips step %c1 {{
    aie.use_lock(%{1}_full, AcquireGreaterEqual, %one)
    aie.use_lock(%{2}_full, AcquireGreaterEqual, %one)
    aie.use_lock(%{3}_free, AcquireGreaterEqual, %one)
    func.call @work(%{1}, %{2}, %{3}) : (memref<64xi32>, memref<64xi32>, memref<64xi32>) -> ()
    aie.use_lock(%{1}_free, Release, %one)
    aie.use_lock(%{2}_free, Release, %one)
    aie.use_lock(%{3}_full, Release, %one)
  }}
  aie.end
}}
)",
                         tile(row), pool(row, "a"), pool(row, "b"), pool(row, "c"), trips_);
    text_ +=
        fmt::format("aie.mem({}) {{\n{}{}{}  aie.end\n}}\n", tile(row),
                    channel(false, 0, {{pool(row, "a")}}), channel(false, 1, {{pool(row, "b")}}),
                    channel(true, 0, {{.pool = pool(row, "c"), .packet = kCores + core}}));

    routes_ = 0;
    std::vector<std::string> broadcast{"DMA : 1"};
    if (core + 1 < kCores) broadcast.emplace_back("North : 4");
    std::string routes = switched("South : 4", kBroadcastId, broadcast);
    for (int other = core; other < kCores; ++other) {
      const bool isOwn = other == core;
      routes += switched(port("South", other), other, {isOwn ? "DMA : 0" : port("North", other)});
      routes += switched(isOwn ? "DMA : 0" : port("North", other), kCores + other,
                         {port("South", other)});
    }
    text_ += fmt::format("aie.switchbox({}) {{\n{}}}\n", tile(row), routes);
  }

  void addTransfer(std::string_view name, std::string_view direction, int number, int id,
                   int objects) {
    const std::string symbol = fmt::format("{}{}", name, column_);
    const int words = objects * kObjectWords * trips_;
    text_ += fmt::format("aie.shim_dma_allocation @{}({}, {}, {})\n", symbol, tile(0), direction,
                         number);
    transfers_ += fmt::format(
        "  aiex.npu.dma_memcpy_nd(%{}[0, 0, 0, {}][1, 1, 1, {}][0, 0, 0, 1]) {{id = {} : i64, "
        "metadata = @{}}} : memref<?xi32>\n",
        direction == "MM2S" ? "in" : "out", column_ * words, words, id, symbol);
  }

  void addShim() {
    text_ += fmt::format(R"(aie.switchbox({0}) {{
  aie.connect<South : 3, North : 0>
  aie.connect<South : 7, North : 1>
  aie.connect<North : 0, South : 2>
}}
aie.shim_mux({0}) {{
  aie.connect<DMA : 0, North : 3>
  aie.connect<DMA : 1, North : 7>
  aie.connect<North : 2, DMA : 0>
}}
)",
                         tile(0));
    addTransfer("inA", "MM2S", 0, 0, kCores);
    addTransfer("inB", "MM2S", 1, 1, 1);
    addTransfer("out", "S2MM", 0, 2, kCores);
    waits_ += fmt::format("  aiex.npu.dma_wait {{symbol = @out{}}}\n", column_);
  }

  int arbiters_;
  int trips_;
  int column_ = 0;
  int routes_ = 0;
  std::string text_;
  std::string transfers_;
  std::string waits_;
};

}  // namespace

std::string fullArray(int columns, int arbiters, int trips) {
  ArrayWriter writer(arbiters, trips);
  for (int column = 0; column < columns; ++column) writer.addColumn(column);
  return writer.finish();
}

}  // namespace causalcheck::test
