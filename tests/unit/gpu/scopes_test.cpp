#include <nlohmann/json.hpp>

#include <random>
#include <ranges>
#include <set>

#include "causalcheck/analysis/gpu/scope/check.h"
#include "causalcheck/analysis/gpu/scope/range.h"
#include "driver/scope/scopes_view.h"
#include "oracles/gpu/loaded_design.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::gpu::scope {
namespace {

using Json = nlohmann::json;

Json rangeOn(const char* key, const Json& name, std::int64_t low, std::int64_t high) {
  return {{key, name}, {"range", {low, high}}};
}
Json idIn(const char* binding, std::int64_t low, std::int64_t high) {
  return rangeOn("binding", binding, low, high);
}

Json designOf(const Json& launch, const Json& body) {
  return {{"kind", "scope"}, {"version", 1}, {"launch", launch}, {"body", body}};
}

/// The points of statements that nest one in the other, around a probe. A string is a scope.
Json pointsUnder(const Json& launch, const std::vector<Json>& steps) {
  Json body = Json::array({{{"op", "nop"}}});
  for (const Json& step : std::views::reverse(steps)) {
    body = Json::array({step.is_string() ? Json{{"scope", step}, {"body", body}}
                                         : Json{{"if", step}, {"then", body}}});
  }
  const oracle::LoadedDesign design(designOf(launch, body).dump());
  return Json::parse(driver::showScopes(*design, driver::ViewFormat::Json).output)["points"];
}

Json probe(const char* launch, const std::vector<Json>& steps) {
  return pointsUnder(Json::parse(launch), steps).back();
}

/// A range of one value is the same set whatever its stride.
Json asSets(Json box) {
  for (Json& range : box) {
    if (range[0] == 1) range = {1, range[1]};
  }
  return box;
}

Json stepOf(const Json& step) {
  if (step["op"] == "switch") return step["scope"];
  if (step["op"] == "filter") return rangeOn("binding", step["binding"], step["lo"], step["hi"]);
  if (step["op"] == "axis_filter") return rangeOn("axis", step["axis"], step["lo"], step["hi"]);
  return {{"axis", step["axis"]}, {"modulus", step["modulus"]}, {"residue", step["residue"]}};
}

Json valuesOf(const Json& range) {
  Json values = Json::array();
  for (int at = 0; at < range[0]; ++at) {
    values.push_back(range[1].get<int>() + at * (range.size() == 3 ? range[2].get<int>() : 1));
  }
  return values;
}

void checkTrueSet(const Json& point, const Json& exact) {
  CHECK(point["size"] == exact["size"]);
  CHECK(point["active"].is_null() != exact["is_box"].get<bool>());
  if (exact["size"] == 0) return;
  CHECK(point["threads"] == exact["threads"]);
  for (const auto& [axis, values] : exact["ctas"].items()) {
    std::set<Json> found;
    const Json parts = point.value("parts", Json::array({{{"ctas", point["active"]}}}));
    for (const Json& part : parts) {
      for (const Json& value : valuesOf(part["ctas"][axis])) found.insert(value);
    }
    CHECK(Json(found) == values);
  }
}

void checkVector(const Json& vector) {
  Json launch = vector["launch"];
  launch["threads"] = launch["warps"].get<int>() * launch["lanes"].get<int>();
  launch.erase("warps");
  launch.erase("lanes");
  std::vector<Json> steps;
  for (const Json& step : vector["steps"]) steps.push_back(stepOf(step));
  const Json& expect = vector["expect"];
  Json points;
  try {
    points = pointsUnder(launch, steps);
  } catch (const InputError& error) {
    CHECK(vector["exact"].is_null());
    CHECK(test::contains(error.findings().front().help, expect["reason"].get<std::string>()));
    return;
  }
  for (std::size_t at = 0; at < points.size(); ++at) {
    const bool isRefused = expect.contains("step") && expect["step"] == at;
    REQUIRE(points[at].contains("tvm") == isRefused);
    if (isRefused) CHECK(points[at]["tvm"][0]["reason"] == expect["reason"]);
  }
  for (const char* key : {"size", "scope"}) {
    if (expect.contains(key)) CHECK(points.back()[key] == expect[key]);
  }
  for (const char* key : {"active", "inter", "intra"}) {
    if (expect.contains(key)) CHECK(points.back()[key] == asSets(expect[key]));
  }
  if (!vector["exact"].is_null()) checkTrueSet(points.back(), vector["exact"]);
}

/// Random conditions, and their truth straight from the definitions of the ids.
class Conditions {
 public:
  Conditions(std::mt19937& random, int cluster, std::vector<std::pair<std::string, int>> axes)
      : random_(random), cluster_(cluster), axes_(std::move(axes)) {}

  Json make(int depth) {
    const int form = below(depth == 0 ? 2 : 5);
    if (form == 2) return {{"not", make(depth - 1)}};
    if (form > 2)
      return {{form == 3 ? "all" : "any", Json::array({make(depth - 1), make(depth - 1)})}};
    const bool isAxis = below(4) == 0;
    const std::string name =
        isAxis ? axes_[pick(axes_.size())].first : std::string(kBindingNames[pick(10)]);
    const char* key = isAxis ? "axis" : "binding";
    if (form == 0) return {{key, name}, {"modulus", 1 + below(7)}, {"residue", below(9) - 3}};
    const int scale = name.ends_with("_thread")                  ? 60
                      : name == "kernel_cta" || name == "cta_id" ? 20
                                                                 : 4;
    const int low = below(scale) - 1;
    return rangeOn(key, name, low, low + below(2 * scale));
  }

  bool holds(const Json& condition, int cta, int thread) const {
    const auto member = [&](const Json& one) { return holds(one, cta, thread); };
    if (condition.contains("not")) return !member(condition["not"]);
    if (condition.contains("all"))
      return member(condition["all"][0]) && member(condition["all"][1]);
    if (condition.contains("any"))
      return member(condition["any"][0]) || member(condition["any"][1]);
    const int value =
        valueOf(condition[condition.contains("axis") ? "axis" : "binding"], cta, thread);
    if (condition.contains("range"))
      return condition["range"][0] <= value && value < condition["range"][1];
    return (value - condition["residue"].get<int>()) % condition["modulus"].get<int>() == 0;
  }

  int valueOf(const std::string& name, int cta, int thread) const {
    const std::array<int, 10> ids{
        cta / cluster_,  cta,         cta % cluster_, thread / 128, thread / 32,
        thread / 32 % 4, thread % 32, thread,         thread % 128, cta % cluster_ % 2};
    for (const auto& [axis, extent] : axes_) {
      if (axis == name) return cta % extent;
      cta /= extent;
    }
    return ids.at(
        static_cast<std::size_t>(std::ranges::find(kBindingNames, name) - kBindingNames.begin()));
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  int below(int bound) { return static_cast<int>(pick(static_cast<std::size_t>(bound))); }

  std::mt19937& random_;
  int cluster_;
  std::vector<std::pair<std::string, int>> axes_;
};

bool isEvenlySpaced(const std::set<int>& values) {
  std::set<int> gaps;
  for (auto at = values.begin(); std::next(at) != values.end(); ++at)
    gaps.insert(*std::next(at) - *at);
  return gaps.size() <= 1;
}

std::string declarationFault(const char* ids, int threads = 256) {
  Json design = designOf({{"threads", threads}, {"ctas", nullptr}, {"cluster", 4}}, Json::array());
  for (const Json& row : Json::parse(ids)) {
    Json& declaration = design["ids"].emplace_back(Json{{"binding", row[0]}, {"names", row[1]}});
    if (row.size() > 2) declaration["extents"] = row[2];
    if (row.size() > 3) declaration["preferred"] = row[3];
  }
  const std::vector<Finding> faults = findDeclarationFaults(*oracle::LoadedDesign(design.dump()));
  return faults.empty() ? "" : faults.front().message;
}

}  // namespace

TEST_CASE("TVM's vectors give its answers, its reasons and the true sets") {
  REQUIRE_CORPUS();
  const Json file =
      Json::parse(test::readFile(test::corpusDirectory() / "scope/exec-scope-vectors.json"));
  REQUIRE(file["vectors"].size() == 300);
  for (const Json& vector : file["vectors"]) {
    CAPTURE(vector["id"].dump());
    checkVector(vector);
  }
}

TEST_CASE("ranges agree with their members") {
  std::mt19937 random(3);
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  const auto members = [](const std::optional<Range>& range, const auto& keep) {
    std::vector<std::int64_t> values;
    for (std::int64_t at = 0; range && at < range->extent; ++at) {
      if (keep(range->offset + at * range->stride))
        values.push_back(range->offset + at * range->stride);
    }
    return values;
  };
  const auto all = [](std::int64_t) { return true; };
  for (int round = 0; round < 3000; ++round) {
    const Range range{1 + below(12), below(9), 1 + below(8)};
    const std::int64_t a = below(60) - 10;
    const std::int64_t b = 1 + below(24);
    REQUIRE(members(range.intersect(a, 3 * b), all) ==
            members(range, [&](std::int64_t value) { return a <= value && value < 3 * b; }));
    REQUIRE(members(range.modulo(b, a), all) ==
            members(range, [&](std::int64_t value) { return (value - a) % b == 0; }));
  }
}

TEST_CASE("active sets equal those found by trying every thread") {
  const std::vector<std::pair<std::string, int>> flat{{"cta_id", 24}};
  const std::vector<std::pair<std::string, int>> named{{"cbx", 3}, {"cby", 2}, {"bx", 4}};
  std::mt19937 random(4);
  int boxes = 0;
  for (int round = 0; round < 160; ++round) {
    const bool isFlat = round % 2 == 0;
    const int threads = round % 4 < 2 ? 160 : 80;
    Json launch{{"threads", threads}, {"ctas", 24}, {"cluster", 3}};
    if (!isFlat) launch = Json::parse(R"({"cta_axes": [["cbx", 3], ["cby", 2], ["bx", 4]]})");
    launch["threads"] = threads;
    Conditions conditions(random, isFlat ? 3 : 6, isFlat ? flat : named);
    const Json outer = conditions.make(2);
    const Json inner = conditions.make(1);
    const Json branch{{"if", inner}, {"else", {{{"op", "nop"}}}}};
    const oracle::LoadedDesign design(
        designOf(launch, {{{"if", outer}, {"then", {branch}}}}).dump());
    const Json point =
        Json::parse(driver::showScopes(*design, driver::ViewFormat::Json).output)["points"].back();

    std::size_t size = 0;
    std::map<std::string, std::set<int>> seen;
    for (int at = 0; at < 24 * threads; ++at) {
      const int cta = at / threads;
      const int thread = at % threads;
      if (!conditions.holds(outer, cta, thread) || conditions.holds(inner, cta, thread)) continue;
      ++size;
      seen["laneid"].insert(thread % 32);
      seen["warpid"].insert(thread / 32);
      for (const auto& axis : isFlat ? flat : named)
        seen[axis.first].insert(conditions.valueOf(axis.first, cta, 0));
    }
    std::size_t product = 1;
    for (const auto& [axis, values] : seen) product *= isEvenlySpaced(values) ? values.size() : 0;
    CAPTURE(outer.dump(), inner.dump(), launch.dump());
    REQUIRE(point["size"] == size);
    REQUIRE(point["active"].is_null() == (size == 0 || product != size));
    if (point["active"].is_null()) continue;
    ++boxes;
    for (const auto& [axis, values] : seen)
      REQUIRE(valuesOf(point["active"][axis]) == Json(values));
  }
  CHECK(boxes > 20);
}

TEST_CASE("the negation of an election leaves 31 lanes") {
  const Json elect{{"elect", true}};
  const Json elected = probe(R"({"threads": 64})", {elect});
  CHECK(elected["size"] == 2);
  CHECK(elected["active"]["laneid"] == Json{1, "elect"});
  CHECK(probe(R"({"threads": 64})", {Json{{"not", elect}}})["size"] == 62);
  CHECK(probe(R"({"threads": 64})", {Json{{"any", {elect, idIn("cta_warp", 1, 2)}}}})["size"] ==
        33);
}

TEST_CASE("partial warps and grids of unknown size keep their threads") {
  CHECK(probe(R"({"threads": 48})", {})["size"] == 48);
  CHECK(probe(R"({"threads": 16})", {})["active"]["laneid"] == Json{16, 0});
  const char* unknown = R"({"threads": 32, "ctas": null})";
  CHECK(probe(unknown, {})["size"].is_null());
  CHECK(probe(unknown, {idIn("kernel_cta", 5, 7)})["size"] == 64);
  CHECK(probe(unknown, {Json{{"not", idIn("kernel_cta", 0, 1)}}})["active"]["cta_id"] ==
        Json{nullptr, 1});
}

TEST_CASE("in clusters of one, every CTA has rank 0") {
  CHECK(probe(R"({"threads": 32, "ctas": 6, "cluster": 1})", {idIn("cluster_cta", 0, 1)})["size"] ==
        6 * 32);
}

TEST_CASE("a warpgroup filter keeps the stride of the warps") {
  const Json even{{"axis", "warpid"}, {"modulus", 2}, {"residue", 0}};
  CHECK(probe(R"({"threads": 256})", {even, idIn("cta_warpgroup", 0, 1)})["active"]["warpid"] ==
        Json{2, 0, 2});
  CHECK(probe(R"({"threads": 128})", {even, idIn("warpgroup_warp", 0, 4)})["active"]["warpid"] ==
        Json{2, 0, 2});
}

TEST_CASE("a pair filter after an odd offset keeps the right half") {
  const Json point = probe(R"({"threads": 32, "cta_axes": [["cbx", 4], ["cby", 2]]})",
                           {rangeOn("axis", "cbx", 1, 4), idIn("cluster_cta_pair", 0, 1)});
  CHECK(point["active"]["cbx"] == Json{1, 2});
  CHECK(point["active"]["cby"] == Json{2, 0});
}

TEST_CASE("TVM's reasons for what its vectors leave out") {
  const auto reason = [](const char* launch, const std::vector<Json>& steps) {
    const Json step = pointsUnder(Json::parse(launch), steps)[steps.size() - 1];
    return step.contains("tvm") ? step["tvm"][0]["reason"].get<std::string>() : "";
  };
  const char* plain = R"({"threads": 256, "ctas": 8, "cluster": 1})";
  const char* clustered = R"({"threads": 256, "ctas": 8, "cluster": 4})";
  const Json elect{{"elect", true}};
  CHECK(reason(plain, {idIn("kernel_cluster", 0, 1)}) == "untracked_id");
  CHECK(reason(plain, {idIn("cluster_cta_pair", 0, 1)}) == "no_cluster");
  CHECK(reason(clustered, {idIn("cluster_cta_pair", 0, 1)}).empty());
  CHECK(reason(clustered, {idIn("cluster_cta_pair", 0, 2)}) == "pair_value");
  CHECK(reason(R"({"threads": 32, "cta_axes": [["cbx", 3], ["cby", 2]]})",
               {idIn("cluster_cta_pair", 0, 1)}) == "pair_axes");
  CHECK(reason(clustered, {idIn("kernel_cta", 0, 1)}) == "under_cluster");
  CHECK(reason(plain, {elect, idIn("warp_thread", 0, 1)}) == "symbolic_lane");
  CHECK(reason(plain, {elect, idIn("cta_warp", 0, 1)}).empty());
  CHECK(reason(plain, {Json{{"not", elect}}}) == "not_canonical");
  CHECK(reason(plain, {Json{{"binding", "cta_warp"}, {"modulus", 2}, {"residue", 0}}}) ==
        "thread_modulo");
  CHECK(
      reason(plain,
             {Json{{"all", {elect, idIn("warpgroup_thread", 0, 64), idIn("cta_warpgroup", 1, 2)}}}})
          .empty());
}

TEST_CASE("each declaration rule has its message") {
  using test::contains;
  CHECK(declarationFault(R"([["cta_warp", ["w"]], ["warp_thread", ["l"], [32]]])").empty());
  CHECK(declarationFault(R"([["cta_thread", ["x", "y"], ["n", 8]]])").empty());
  CHECK(contains(declarationFault(R"([["cta_thread", ["x", "y"], [256]]])"), "2 ids but 1 extent"));
  CHECK(contains(declarationFault(R"([["cta_thread", ["x", "y"]]])"), "exactly one id"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["x", "y"], [4, 2]]])"), "allows only 1"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["w"], [8], [8]]])"), "preferred"));
  CHECK(contains(declarationFault(R"([["cluster_cta", ["x", "y"], [2, 2], [8]]])"), "1 preferred"));
  CHECK(contains(declarationFault(R"([["cluster_cta_pair", ["p"], [2]]])"), "`cluster_cta`"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["w"], [3]]])"), "no multiple"));
  CHECK(
      contains(declarationFault(R"([["kernel_cta", ["a"], ["n"]], ["kernel_cta", ["b"], ["m"]]])"),
               "also make it m"));
  CHECK(contains(declarationFault(R"([["cta_thread", ["t"], [128]]])"), "the launch makes it 256"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["w"]]])"), "follows from no other"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["w"], [3]]])", 48), "whole warps"));
  CHECK(contains(declarationFault(R"([["cta_warp", ["w"], [4]]])"), "on a GPU it is 32"));
}

TEST_CASE("the text names sets as people do") {
  const Json lead{{"all", {idIn("cta_warpgroup", 1, 2), idIn("warp_thread", 0, 1)}}};
  const Json dead{{"if", idIn("cta_warp", 0, 1)}, {"then", {{{"id", "never"}, {"op", "nop"}}}}};
  const Json design = designOf({{"threads", 256}}, {{{"if", lead}, {"then", {dead}}}});
  const test::ProcessResult result = test::runCausalcheck({"scopes", "-"}, design.dump());
  CHECK(result.status == 0);
  CHECK(test::contains(result.out, "warps 4-7, lane 0 (4 threads)"));
  CHECK(test::contains(result.out, "never: nop  no thread"));
  CHECK(probe(R"({"threads": 64, "ctas": 8})",
              {idIn("cta_thread", 16, 48), idIn("kernel_cta", 2, 5)})["text"] ==
        "threads 16-47 in CTAs 2-4");
}

}  // namespace causalcheck::gpu::scope
