// Times the stream analysis beside reading, on full arrays and on the MLIR files given.
#include <fmt/format.h>

#include "causalcheck/analysis/aie/lowering.h"
#include "causalcheck/analysis/aie/routing.h"
#include "causalcheck/input/mlir/aie_reader.h"
#include "oracles/aie_streams/full_array.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::bench {
namespace {

/// All that `check` and `streams` ask of the analysis. Returns the number of hazards.
std::size_t analyseStreams(const aie::Design& design) {
  const aie::StreamAnalysis analysis(design);
  keep(checkSwitches(design));
  keep(checkRoutes(analysis));
  keep(analysis.pairsToSeparate());
  keep(analysis.unavoidablePairs());
  const std::vector<aie::HoldCycle> cycles = analysis.holdCycles({.forcedWaits = true});
  for (const aie::HoldCycle& cycle : cycles) keep(analysis.findingFor(cycle));
  return cycles.size() + analysis.sharedConflicts().size();
}

void compareWithReading(const std::string& name, const std::string& text) {
  Sources sources;
  const aie::Design design = aie::lowerFifos(aie::readMlir(sources.add(name, text)).front());
  const auto read = [&] {
    Sources fresh;
    keep(aie::readMlir(fresh.add(name, text)));
  };
  const std::vector<double> seconds = medianSeconds({read, [&] { keep(analyseStreams(design)); }});
  fmt::print(
      "{:32} {:4} kB {:4} streams {:4} hazards  read {:6.2f} ms  analyse {:6.2f} ms  {:.1f}x\n",
      name, text.size() / 1000, aie::StreamAnalysis(design).streams().size(),
      analyseStreams(design), seconds[0] * 1e3, seconds[1] * 1e3, seconds[1] / seconds[0]);
}

}  // namespace
}  // namespace causalcheck::bench

int main(int argc, char** argv) {
  using causalcheck::bench::compareWithReading;
  using causalcheck::test::fullArray;
  compareWithReading("1x6, 6 arbiters", fullArray(1, 6, 16));
  compareWithReading("8x6, 6 arbiters", fullArray(8, 6, 16));
  compareWithReading("8x6, 3 arbiters", fullArray(8, 3, 16));
  for (int index = 1; index < argc; ++index) {
    const std::filesystem::path path = argv[index];
    compareWithReading(path.stem(), causalcheck::test::readFile(path));
  }
}
