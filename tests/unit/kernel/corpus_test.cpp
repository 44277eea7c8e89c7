#include <map>
#include <set>

#include "causalcheck/analysis/kernel/judge.h"
#include "causalcheck/analysis/kernel/scheduler.h"
#include "oracles/kernel/generator.h"
#include "support/check.h"
#include "support/process.h"
#include "support/test.h"
#include "unit/kernel/rules_named.h"

namespace causalcheck::kernel {
namespace {

using Rules = std::vector<std::string>;

std::string counterexample(const std::string& name) {
  return test::corpusDirectory() / "kernel/counterexamples" / (name + ".json");
}

Order recordedOrder(const Kernel& kernel) {
  Order order;
  for (const Proposal::Entry& entry : kernel.proposal->entries) order.push_back(entry.op.value());
  return order;
}

TEST_CASE("zyx's rules reproduce the orders that zyx gave, and the safe rules repair them") {
  REQUIRE_CORPUS();
  int recorded = 0;
  for (const auto& path : test::filesIn(test::corpusDirectory() / "kernel", ".json")) {
    CAPTURE(path);
    const Loaded file(test::readFile(path));
    const auto safe = schedule(file.kernel, file.scopes, RuleSet::Safe).order;
    CHECK(judge(file.kernel, file.scopes, safe.value()).empty());
    if (!file.kernel.proposal) continue;
    CHECK((schedule(file.kernel, file.scopes, RuleSet::Zyx).order == recordedOrder(file.kernel)));
    ++recorded;
  }
  CHECK(recorded == 70);
}

TEST_CASE("check flags the 28 recorded orders that are unsafe") {
  REQUIRE_CORPUS();
  std::map<std::string, std::set<int>> flagged;
  for (const auto& path : test::filesIn(test::corpusDirectory() / "kernel/schedules", ".json")) {
    for (const std::string& rule : rulesNamedIn(test::checkFile(path).designs[0].findings)) {
      flagged[rule].insert(std::stoi(path.stem()));
    }
  }
  std::set<int> unguarded{23, 27, 29, 30, 34, 35, 36, 38, 39, 40, 42};
  for (int number = 44; number <= 59; ++number) unguarded.insert(number);
  CHECK(flagged["kernel-stale-load"] == std::set<int>{30, 33, 38, 49, 54});
  CHECK(flagged["kernel-unguarded-load"] == unguarded);
  CHECK(flagged.size() == 2);
}

TEST_CASE("each counterexample gets its own rule") {
  REQUIRE_CORPUS();
  const std::map<std::string, Rules> expected{
      {"guarded-load", {"kernel-unguarded-load"}},
      {"zero-trip-load", {"kernel-unguarded-load"}},
      {"guarded-pop", {"kernel-effect-moved"}},
      {"discarded-pop", {"kernel-effect-moved"}},
      {"escaping-value", {"kernel-out-of-scope"}},
      {"asm-in-loop", {"kernel-stale-load"}},
      {"local-in-loop", {}},
      {"guarded-division", {}},
      {"aliased-params", {}},
      {"fifo-swap", {}},
  };
  for (const auto& [name, rules] : expected) {
    CAPTURE(name);
    CHECK(test::rulesIn(test::checkFile(counterexample(name))) == rules);
    const auto run = test::runCausalcheck({"schedule", counterexample(name), "--rules", "zyx"});
    CHECK(run.status == 0);
    CHECK(test::contains(run.err, "kernel-zyx-unsafe") == !rules.empty());
  }
}

TEST_CASE("with facts, the conditional counterexamples are caught") {
  REQUIRE_CORPUS();
  const auto rulesWith = [](const std::string& name, const std::string& before,
                            const std::string& fact) {
    std::string text = test::readFile(counterexample(name));
    return test::rulesIn(test::checkText("k.json", text.insert(text.find(before), fact)));
  };
  CHECK(rulesWith("aliased-params", R"("ops")", R"("may_alias": [["a", "o"]],)") ==
        Rules{"kernel-alias-hazard"});
  CHECK(rulesWith("fifo-swap", R"("ops")", R"("ordered_fifos": [["q", "w"]],)") ==
        Rules{"kernel-fifo-order"});
  CHECK(rulesWith("guarded-division", R"("id":"d")", R"("can_trap": true,)") ==
        Rules{"kernel-unguarded-trap"});
}

TEST_CASE("the range cycles are reported, and no op is lost") {
  REQUIRE_CORPUS();
  for (const char* name : {"range-cycle-scope", "range-cycle-operand"}) {
    CAPTURE(name);
    const auto zyx = test::runCausalcheck({"schedule", counterexample(name), "--rules", "zyx"});
    CHECK(zyx.status == 1);
    CHECK(zyx.out.empty());
    CHECK(test::contains(zyx.err, "kernel-precedence-cycle"));

    const auto safe = test::runCausalcheck({"schedule", counterexample(name), "--format", "json"});
    CHECK(safe.status == 0);
    CHECK(test::contains(safe.err, "precedence cycle"));
    CHECK(
        test::checkText("k.json", safe.out).designs[0].is(Property::ScheduleLegal, Outcome::Holds));
  }
}

}  // namespace
}  // namespace causalcheck::kernel
