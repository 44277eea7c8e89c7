#include "causalcheck/model/ptx.h"

#include <algorithm>
#include <utility>

namespace causalcheck::ptx {

std::optional<Space> spaceNamed(std::string_view word) {
  word = word.substr(0, word.find(':'));
  if (word == "reg") return Space::Register;
  if (word == "param") return Space::Parameter;
  if (word == "shared") return Space::Shared;
  if (word == "global" || word == "tex") return Space::Global;
  if (word == "const") return Space::Constant;
  if (word == "local") return Space::Local;
  return std::nullopt;
}

std::uint32_t bitsOfType(std::string_view word) {
  static constexpr std::pair<std::string_view, std::uint32_t> kWidths[] = {
      {"32", 32}, {"64", 64}, {"16", 16}, {"8", 8}, {"128", 128}, {"16x2", 32}, {"32x2", 64}};
  if (word == "pred") return 1;
  if (word.starts_with("bf") || word.starts_with("tf")) word.remove_prefix(1);
  if (word.empty() || std::string_view("busf").find(word[0]) == std::string_view::npos) return 0;
  for (const auto& [suffix, bits] : kWidths) {
    if (word.substr(1) == suffix) return bits;
  }
  return 0;
}

std::span<const Operand> Function::targetsOf(const Instruction& instruction) const {
  const std::span<const Operand> own = operandsOf(instruction);
  if (instruction.mnemonic() == "bra") return own;
  if (instruction.mnemonic() == "brx") return labels[own.back().index].targets;
  return {};
}

BasicBlocks findBasicBlocks(std::uint32_t instructionCount, std::span<const Jump> jumps) {
  std::vector<bool> isStart(std::size_t{instructionCount} + 1);
  isStart[0] = true;
  for (const Jump& jump : jumps) {
    isStart[jump.from + 1] = true;
    for (const std::uint32_t target : jump.targets) isStart[target] = true;
  }
  BasicBlocks blocks;
  for (std::uint32_t at = 0; at < instructionCount; ++at) {
    if (isStart[at]) blocks.starts.push_back(at);
    blocks.blockOf.push_back(static_cast<graph::Node>(blocks.starts.size() - 1));
  }
  const auto count = static_cast<graph::Node>(blocks.starts.size());
  blocks.starts.push_back(instructionCount);

  std::vector<graph::Edge> edges;
  std::vector<graph::Node> lastSource(count, count);
  auto jump = jumps.begin();
  for (graph::Node block = 0; block < count; ++block) {
    if (jump == jumps.end() || jump->from + 1 != blocks.starts[block + 1]) {
      if (block + 1 < count) edges.push_back({block, block + 1});
      continue;
    }
    for (const std::uint32_t target : (jump++)->targets) {
      const graph::Node to = blocks.blockOf[target];
      if (std::exchange(lastSource[to], block) != block) edges.push_back({block, to});
    }
  }
  blocks.graph = graph::Digraph(count, edges);
  return blocks;
}

}  // namespace causalcheck::ptx
