// The kinds whose designs are graphs of any size: control flow, kernels and timelines.
#include <fmt/format.h>

#include "oracles/cfg/graphs.h"
#include "oracles/kernel/generator.h"
#include "oracles/timeline/generators.h"
#include "oracles/whole/workload.h"

namespace causalcheck::bench {
namespace {

using Size = std::size_t;

Files json(std::string text) { return {{"design.json", std::move(text)}}; }

Files blocks(const std::string& list, Size last) {
  return design("cfg", fmt::format(R"("blocks": [{}, {{"id": "b{}"}}])", list, last));
}

Files divergentBarriers(Size count) {
  return blocks(each(count, R"(
{"id": "b<i>", "branch": {"thread_dependent": true}, "succs": ["t<i>", "b<j>"]},
{"id": "t<i>", "barriers": ["sync<i>"], "succs": ["b<j>"]})",
                     ","),
                count);
}

Files undominatedUses(Size count) {
  return blocks(each(count, R"(
{"id": "b<i>", "succs": ["t<i>", "u<i>"]}, {"id": "t<i>", "defs": ["x<i>"], "succs": ["u<i>"]},
{"id": "u<i>", "uses": ["x<i>"], "succs": ["b<j>"]})",
                     ","),
                count);
}

Files nestedLoops(Size depth) {
  return blocks(each(depth, R"({"id": "h<i>", "succs": ["h<j>", "b<i>"]},)") +
                    each(depth, R"({"id": "b<j>", "succs": ["h<i>"]},)") +
                    fmt::format(R"({{"id": "h{0}", "succs": ["b{0}"]}})", depth),
                0);
}

Files widePhi(Size count) {
  return blocks(fmt::format(R"({{"id": "top", "succs": [{}]}}, {},
{{"id": "join", "phis": [{{"id": "x", "inputs": {{{}}}}}], "succs": ["b0"]}})",
                            each(count, R"("case<i>")", ","),
                            each(count, R"({"id": "case<i>", "succs": ["join"]})", ","),
                            each(count, R"("case<i>": <i>)", ",")),
                0);
}

/// Both the name and the number of findings that cite it grow.
Files longBlockName(Size count) {
  return blocks(fmt::format(R"({{"id": "top", "succs": ["{0}", "use"]}},
{{"id": "{0}", "defs": [{1}], "succs": ["use"]}}, {{"id": "use", "uses": [{1}], "succs": ["b0"]}})",
                            std::string(count * 10, 'n'), each(count, R"("x<i>")", ",")),
                0);
}

Files nestedDivergence(Size depth) {
  return blocks(each(depth, R"(
{"id": "h<i>", "branch": {"thread_dependent": true}, "barriers": ["s<i>"], "succs": ["h<j>", "b<i>"]},
{"id": "b<j>", "succs": ["b<i>"]},)") +
                    fmt::format(R"({{"id": "h{0}", "succs": ["b{0}"]}})", depth),
                0);
}

Files irreducibleLoops(Size count) {
  return blocks(each(count, R"(
{"id": "b<i>", "succs": ["t<i>", "u<i>"]}, {"id": "t<i>", "succs": ["u<i>"]},
{"id": "u<i>", "succs": ["t<i>", "b<j>"]}, {"id": "dead<i>"})",
                     ","),
                count);
}

Files csrChain(Size count) {
  return design("cfg", fmt::format(R"("csr": {{"offsets": [{}, {}], "targets": [{}]}})",
                                   each(count + 1, "<i>", ","), count, each(count, "<j>", ",")));
}

Files dotDiamonds(Size count) {
  return {{"design.dot",
           "digraph f {\n" + each(count, "b<i> -> t<i>; b<i> -> b<j>; t<i> -> b<j>;\n") + "}\n"}};
}

/// Each load is scheduled before the store that it reads.
Files misorderedKernel(Size count) {
  return design("kernel", fmt::format(R"("ops": [{{"id": "z", "op": "const", "value": 0}}, {}],
"schedule": ["z", {}])",
                                      each(count, R"(
{"id": "m<i>", "op": "param", "param": "global_mut"},
{"id": "s<i>", "op": "store", "args": ["m<i>", "z", "z"]},
{"id": "l<i>", "op": "load", "args": ["m<i>", "z"]},
{"id": "t<i>", "op": "store", "args": ["m<i>", "l<i>", "z"]})",
                                           ","),
                                      each(count, R"("m<i>", "l<i>", "s<i>", "t<i>")", ",")));
}

Files longOpNames(Size count) {
  const std::string name(1000, 'n');
  return design(
      "kernel",
      R"("ops": [{"id": "z", "op": "const", "value": 0},
{"id": "m", "op": "param", "param": "global_mut"},)" +
          each(count,
               fmt::format(R"({{"id": "{}<i>", "op": "store", "args": ["m", "z", "z"]}})", name),
               ",") +
          "]");
}

/// Each barrier orders the accesses to every buffer.
Files buffersAndBarriers(Size count) {
  return design("kernel", fmt::format(R"("ops": [{{"id": "z", "op": "const", "value": 0}}, {}])",
                                      each(count, R"(
{"id": "m<i>", "op": "param", "param": "global_mut"},
{"id": "s<i>", "op": "store", "args": ["m<i>", "z", "z"]}, {"id": "b<i>", "op": "barrier"})",
                                           ",")));
}

Files wideJoin(Size count) {
  return design(
      "timeline",
      fmt::format(R"("queues": [{}], "semaphores": [{}],
"ops": [{}, {{"id": "join", "queue": "q0", "waits": {{{}}}}}])",
                  each(count, R"({"id": "q<i>"})", ","), each(count, R"({"id": "s<i>"})", ","),
                  each(count, R"({"id": "op<i>", "queue": "q<i>", "signals": {"s<i>": 1}})", ","),
                  each(count, R"("s<i>": 1)", ",")));
}

Files racesOnLongName(Size count) {
  return design(
      "timeline",
      fmt::format(R"("queues": [{{"id": "{0}"}}, {{"id": "q"}}], "buffers": [{1}],
"ops": [{{"id": "{0}", "queue": "{0}", "writes": [{2}]}}, {3}])",
                  std::string(count * 10, 'n'), each(count, R"({"id": "b<i>", "bytes": 4})", ","),
                  each(count, R"("b<i>")", ","),
                  each(count, R"({"id": "r<i>", "queue": "q", "reads": ["b<i>"]})", ",")));
}

Files ringOfQueues(Size count) {
  return design("timeline", fmt::format(R"("queues": [{0}, {{"id": "last"}}], "semaphores": [{1}],
"ops": [{2}, {{"id": "close", "queue": "last", "waits": {{"s{3}": 1}}, "signals": {{"s0": 1}}}}])",
                                        each(count, R"({"id": "q<i>"})", ","),
                                        each(count + 1, R"({"id": "s<i>"})", ","),
                                        each(count, R"(
{"id": "op<i>", "queue": "q<i>", "waits": {"s<i>": 1}, "signals": {"s<j>": 1}})",
                                             ","),
                                        count));
}

}  // namespace

Group cfgWorkloads(unsigned seed) {
  const auto drawn = [seed](auto generate) {
    return [=](Size count) {
      cfg::oracle::Random random(seed);
      return json(cfg::oracle::jsonOf(generate(static_cast<graph::Node>(count), random)));
    };
  };
  const std::vector<std::string> both{"check @", "dominators @"};
  return {"cfg",
          {{"blocks, structured, on one line", 100'000, drawn(cfg::oracle::structuredGraph),
            inFormats("dominators @", "text|json|dot",
                      {"check @", "convert @", "dominators @ --why b1 b9"})},
           {"blocks, random", 50'000, drawn(cfg::oracle::randomGraph)},
           {"nodes as CSR", 300'000, csrChain, both},
           {"diamonds as DOT", 20'000, dotDiamonds, both},
           {"functions", 20'000,
            [](Size count) {
              return design("cfg", fmt::format(R"("functions": [{}])", each(count, R"(
{"name": "f<i>", "blocks": [{"id": "a", "succs": ["b"]}, {"id": "b"}]})",
                                                                            ",")));
            },
            both},
           {"loops within each other", 50'000, nestedLoops, both},
           {"inputs of one phi", 50'000, widePhi},
           {"divergent barriers", 10'000, divergentBarriers},
           {"divergent branches within each other", 10'000, nestedDivergence},
           {"irreducible loops and dead blocks", 5'000, irreducibleLoops},
           {"undominated uses", 10'000, undominatedUses},
           {"findings on one long name", 5'000, longBlockName}}};
}

Group kernelWorkloads(unsigned seed) {
  return {
      "kernel",
      {{"ops, random", 100'000,
        [seed](Size ops) { return json(kernel::randomKernel({.ops = ops, .facts = true}, seed)); },
        inFormats("schedule @", "text|json|dot", {"check @", "convert @", "check @ --schedule @"})},
       {"loops within each other",
        30'000,
        [](Size depth) { return json(kernel::nestedKernel(depth)); },
        {"schedule @"}},
       {"buffers and barriers", 20'000, buffersAndBarriers, {"schedule @"}},
       {"misordered pairs", 20'000, misorderedKernel},
       {"ids of 1,000 bytes", 10'000, longOpNames, {"schedule @"}}}};
}

Group timelineWorkloads(unsigned seed) {
  const auto clean = [](test::Workload workload) {
    return [=](Size ops) { return json(test::largeQueueProgram(workload, ops).json()); };
  };
  return {"timeline",
          {{"ops on 64 queues", 20'000, clean(test::Workload::Mesh),
            inFormats("frontiers @", "text|json|dot",
                      {"check @", "convert @", "frontiers @ --why op0 op900"})},
           {"ops that share a pool", 40'000, clean(test::Workload::Pool)},
           {"ops with random waits and races", 5'000,
            [seed](Size ops) { return json(test::tangledQueueProgram(seed, ops).json()); }},
           {"queues in one deadlock", 30'000, ringOfQueues},
           {"queues that one op waits for", 30'000, wideJoin, {"check @", "frontiers @"}},
           {"races on one long name", 2'000, racesOnLongName}}};
}

}  // namespace causalcheck::bench
