#include <algorithm>
#include <map>
#include <set>

#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/driver/aie_json.h"
#include "causalcheck/input/json/aie_loader.h"
#include "support/check.h"
#include "support/test.h"
#include "unit/aie_reader/reading.h"

namespace causalcheck::aie {
namespace {

std::filesystem::path corpus(const std::string& name) {
  return test::corpusDirectory() / "aie" / name;
}

Lines faultsOf(const std::vector<Design>& designs) {
  Lines faults;
  for (const Design& design : designs) {
    for (const Finding& finding : checkWellFormed(lowerFifos(design))) {
      faults.push_back(std::string(finding.rule->id) + " " + finding.message);
    }
  }
  return faults;
}

/// Variables are numbered in order of first mention when JSON is loaded, so the text is only
/// compared from the second round on.
void checkRoundTrip(const Reading& reading) {
  Sources sources;
  const auto reload = [&](const std::vector<Design>& designs) {
    json::Document document(sources.add("converted.json", writeJson(designs)));
    return loadJson(document);
  };
  const std::vector<Design> once = reload(reading.designs);
  CHECK(faultsOf(once) == faultsOf(reading.designs));
  CHECK((writeJson(reload(once)) == writeJson(once)));
}

TEST_CASE("every valid design of the corpus is read, well-formed, and the same as JSON") {
  REQUIRE_CORPUS();
  std::size_t files = 0;
  for (const std::string folder : {"runs", "hardware", "routed", "unrouted", "hangs"}) {
    for (const std::filesystem::path& path : test::filesIn(corpus(folder), ".mlir")) {
      CAPTURE(path);
      const Reading reading(test::readFile(path));
      const Lines faults = faultsOf(reading.designs);
      CAPTURE(faults);
      CHECK(faults.empty());
      for (const Design& design : reading.designs) CHECK(design.unmodelled.empty());
      checkRoundTrip(reading);
      ++files;
    }
  }
  CHECK(files > 300);
}

TEST_CASE("the invalid designs of the corpus are rejected for the listed reason") {
  REQUIRE_CORPUS();
  // Words of the listed reason, and words of the finding that gives it. The first match counts.
  const std::vector<std::pair<std::string, std::string>> kReasons{
      {"channel name", "there is no shim allocation"},
      {"ends cannot reach", "cannot both reach"},
      {"more locks", "locks, but has"},
      {"share one id", "both have id"},
      {"descriptor id out of range", "is out of range"},

      {"not neighbours", "neighbour of the receiver"},
      {"cascade on", "only core tiles"},
      {"cascade input", "its input"},
      {"cascade output", "its output"},
      {"pinned to one", "in use already"},
      {"pinned channel", "does not exist"},
      {"five bits", "5 bits"},
      {"repeat count", "repeat count"},
      {"uses a buffer", "cannot reach buffer"},
      {"'s buffer", "cannot reach buffer"},
      {"uses a lock", "cannot reach lock"},
      {"'s lock", "cannot reach lock"},
      {"core on a tile", "has no core"},
      {"lock id", "of lock"},
      {"binary locks", "binary locks"},
      {"two acquires", "only one acquire"},
      {"two releases", "only one release"},
      {"two transfers", "only one transfer"},
      {"uses two locks", "uses two locks"},
      {"too many descriptors", "too many descriptors"},
      {"too many live", "too many live"},
      {"too many sending", "sending channel"},
      {"too many receiving", "receiving channel"},
      {"DMA on", "needs a"},
      {"outside the array", "lies outside"},
      {"exceed tile memory", "bytes, but it has"},
      {"two cores", "second core"},
      {"two links", "in a link already"},
      {"overlap", "overlaps"},
      {"too long", "words, but the most"},
      {"past the buffer", "runs to byte"},
      {"depth list", "depths, but needs"},
      {"not the producer", "not the producer"},
      {"not a consumer", "not a consumer"},
      {"joins and distributes", "joins and distributes"},
      {"share no tile", "needs a tile that"},
      {"reused while live", "while its task is live"},
      {"freed twice", "freed twice"},
      {"disagrees with its pattern", "its sizes cover"},
      {"illegal", "the switchbox of"},
      {"port number", "has no"},
      {"switch has no", "has no"},
      {"four packet rules", "packet rules"},
      {"port the tile does not have", "no such port"},
      {"releases more", "releases"},
  };
  std::set<std::string> missed;
  for (const auto& row : test::readTable(corpus("invalid/index.tsv"))) {
    CAPTURE(row[0]);
    const std::string text = test::readFile(corpus("invalid") / row[0]);
    checkRoundTrip(Reading(text));
    const auto reason = std::ranges::find_if(
        kReasons, [&](auto& entry) { return test::contains(row[4], entry.first); });
    const auto givesReason = [&](const Finding& finding) {
      return finding.severity() == Severity::Error && reason != kReasons.end() &&
             test::contains(finding.message, reason->second);
    };
    if (std::ranges::none_of(test::checkText(row[0], text).designs.at(0).findings, givesReason))
      missed.insert(row[0]);
  }
  // Its packet ids only run out under an option of the compiler, which the file does not show.
  CHECK(missed == std::set<std::string>{"packet_id_bad.mlir"});
}

/// For each tile the sizes of its buffers, and for each channel the bytes of one round of its
/// chain.
std::map<std::string, std::multiset<std::int64_t>> layoutOf(const Design& design) {
  std::map<std::string, std::multiset<std::int64_t>> layout;
  for (const Buffer& buffer : design.buffers) {
    if (buffer.tile) layout[describe(design, *buffer.tile)].insert(*buffer.bytes);
  }
  for (const Chain& chain : design.chains) {
    std::int64_t bytes = 0;
    for (const Descriptor& descriptor : chain.descriptors) bytes += descriptor.bytes.value;
    layout[describe(design, chain.channel)].insert(bytes);
  }
  return layout;
}

TEST_CASE("lowering gives the buffers and channels that the compiler gave") {
  REQUIRE_CORPUS();
  for (const std::string name :
       {"matvec_288x288", "padded_2560x1280x16", "scalar_add", "singlecore_256",
        "twoinput_v1_2560x1280x16", "wholearray_640x1280x32"}) {
    const auto layoutAt = [&](const std::string& stage) {
      return layoutOf(
          Reading(test::readFile(corpus(("runs/mm24_" + name).append(stage)))).lowered());
    };
    auto ours = layoutAt("_fifo.mlir");
    const auto theirs = layoutAt("_physical.mlir");
    CHECK(ours.size() == theirs.size());
    for (const auto& [key, sizes] : theirs) {
      CAPTURE(name, key);
      CHECK(ours[key] == sizes);
    }
  }
}

}  // namespace
}  // namespace causalcheck::aie
