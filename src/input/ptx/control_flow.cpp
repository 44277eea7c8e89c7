#include <fmt/format.h>

#include <unordered_map>

#include "causalcheck/input/ptx/reader.h"

namespace causalcheck::ptx {
namespace {

std::vector<Jump> jumpsOf(const Function& function) {
  std::vector<Jump> jumps;
  for (std::uint32_t at = 0; at < function.instructions.size(); ++at) {
    const Instruction& instruction = function.instructions[at];
    const std::string_view mnemonic = instruction.mnemonic();
    const bool leaves = mnemonic == "ret" || mnemonic == "exit" || mnemonic == "trap";
    Jump jump{at};
    for (const Operand& target : function.targetsOf(instruction)) {
      jump.targets.push_back(function.labels[target.index].instruction);
    }
    if (!leaves && jump.targets.empty()) continue;
    if (instruction.guarded) {
      // A block with a successor is no exit, so a guarded `ret` leads to the end of the body.
      if (leaves) jump.targets.push_back(static_cast<std::uint32_t>(function.instructions.size()));
      jump.targets.push_back(at + 1);
    }
    jumps.push_back(std::move(jump));
  }
  return jumps;
}

/// Whether the end of the body needs a block of its own.
bool reachesEnd(std::span<const Jump> jumps, std::uint32_t end) {
  for (const Jump& jump : jumps) {
    for (const std::uint32_t target : jump.targets) {
      if (target == end) return true;
    }
  }
  return end == 0;
}

/// The label of each instruction that has one, preferring those that a branch names.
std::unordered_map<std::uint32_t, const Label*> labelsOf(const Function& function) {
  std::unordered_map<std::uint32_t, const Label*> labels;
  for (const Instruction& instruction : function.instructions) {
    for (const Operand& target : function.targetsOf(instruction)) {
      const Label& label = function.labels[target.index];
      labels.try_emplace(label.instruction, &label);
    }
  }
  for (const Label& label : function.labels) labels.try_emplace(label.instruction, &label);
  return labels;
}

cfg::Function graphOf(const Function& function, SourceFile& file) {
  const auto end = static_cast<std::uint32_t>(function.instructions.size());
  const std::vector<Jump> jumps = jumpsOf(function);
  const BasicBlocks blocks = findBasicBlocks(reachesEnd(jumps, end) ? end + 1 : end, jumps);
  const auto labels = labelsOf(function);

  cfg::Function result{.name = function.name, .span = function.span, .graph = blocks.graph};
  std::unordered_map<std::string_view, std::uint32_t> uses;
  for (graph::Node block = 0; block < blocks.graph.nodeCount(); ++block) {
    const std::uint32_t start = blocks.starts[block];
    cfg::Block named{"(end)", function.span};
    if (const auto label = labels.find(start); label != labels.end()) {
      named = {label->second->name, label->second->span};
    } else if (start < end) {
      named.span = function.instructions[start].span;
      const std::uint32_t line = file.lineColumn(file.offsetOf(named.span.begin)).line;
      named.name = file.keep(fmt::format("line{}", line));
    }
    // Inline assembly repeats its labels, each time in a block of its own.
    if (const std::uint32_t use = ++uses[named.name]; use > 1) {
      named.name = file.keep(fmt::format("{}#{}", named.name, use));
    }
    result.blocks.push_back(named);
  }
  return result;
}

}  // namespace

std::vector<cfg::Function> readControlFlow(SourceFile& file) {
  std::vector<cfg::Function> graphs;
  for (const Function& function : readModule(file).functions) {
    if (function.hasBody) graphs.push_back(graphOf(function, file));
  }
  return graphs;
}

}  // namespace causalcheck::ptx
