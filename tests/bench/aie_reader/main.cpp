// Compares the MLIR reader with mlir-opt on generic-form files, and times the stages behind it.

#include <fmt/format.h>

#include "causalcheck/analysis/aie/lowering.h"
#include "causalcheck/analysis/aie/structure.h"
#include "causalcheck/driver/input.h"
#include "causalcheck/input/mlir/aie_reader.h"
#include "oracles/aie_reader/generators.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck {
namespace {

constexpr const char* kPeer = "mlir-opt-19";

/// The peer writes bytecode, which is the least that it can do after parsing.
std::vector<std::string> peerCommand(const std::string& path) {
  return {kPeer,
          "--allow-unregistered-dialect",
          "--mlir-disable-threading",
          "--emit-bytecode",
          path,
          "-o",
          "/dev/null"};
}

double secondsToRead(const std::string& path) {
  return bench::medianSeconds({[&] {
           Sources sources;
           bench::keep(aie::readMlir(driver::readSource(sources, path)));
         }})
      .front();
}

/// Once as whole processes, where ours also prints the model as JSON, and once with the start-up of
/// both taken out.
bool compareWithPeer() {
  const test::ScratchDirectory scratch;
  const std::string empty = scratch.write("empty.mlir", "");
  fmt::print("{:>8} | {:>10} {:>8} {:>6} | {:>8} {:>18} {:>6}\n", "file MB", "convert ms",
             "peer ms", "ratio", "read ms", "peer less start ms", "ratio");
  for (const int size : {1, 10, 100, 1000}) {
    const std::string path = scratch.write("array.mlir", aie::oracle::genericArray(size, 4 * size));
    const auto runs =
        bench::medianRuns({{test::causalcheckBinary(), "convert", path, "--output", "/dev/null"},
                           peerCommand(path),
                           peerCommand(empty)},
                          9);
    for (const test::ProcessResult& run : runs) {
      if (run.status == 0) continue;
      fmt::print(stderr, "a run failed with status {} ({} is in Debian's mlir-19-tools)\n{}",
                 run.status, kPeer, run.err);
      return false;
    }
    const double convert = runs[0].cpuSeconds * 1e3;
    const double peer = runs[1].cpuSeconds * 1e3;
    const double peerWork = peer - runs[2].cpuSeconds * 1e3;
    const double read = secondsToRead(path) * 1e3;
    fmt::print("{:8.2f} | {:10.1f} {:8.1f} {:6.1f} | {:8.2f} {:18.1f} {:6.1f}\n",
               static_cast<double>(std::filesystem::file_size(path)) / 1e6, convert, peer,
               peer / convert, read, peerWork, peerWork / read);
  }
  return true;
}

void timeCorpus() {
  const std::filesystem::path directory = test::corpusDirectory() / "aie/runs";
  if (!std::filesystem::exists(directory)) return;
  Sources sources;
  std::vector<SourceFile*> files;
  std::vector<aie::Design> designs;
  std::size_t bytes = 0;
  for (const std::filesystem::path& path : test::filesIn(directory, ".mlir")) {
    files.push_back(&sources.add(path, test::readFile(path)));
    bytes += files.back()->text().size();
    for (aie::Design& design : aie::readMlir(*files.back())) designs.push_back(std::move(design));
  }
  const auto seconds = bench::medianSeconds({
      [&] {
        for (SourceFile* file : files) bench::keep(aie::readMlir(*file));
      },
      [&] {
        for (const aie::Design& design : designs)
          bench::keep(aie::checkStructure(aie::lowerFifos(design)));
      },
  });
  const double megabytes = static_cast<double>(bytes) / 1e6;
  fmt::print(
      "\n{} real files, {:.1f} MB: read in {:.1f} ms ({:.0f} MB/s), lowered and checked in {:.1f} "
      "ms\n",
      files.size(), megabytes, seconds[0] * 1e3, megabytes / seconds[0], seconds[1] * 1e3);
}

}  // namespace
}  // namespace causalcheck

int main() {
  if (!causalcheck::compareWithPeer()) return 1;
  causalcheck::timeCorpus();
}
