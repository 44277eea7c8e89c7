#include "input/dot/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"
#include "input/dot/grammar.h"
#include "input/dot/tokens.h"

namespace causalcheck::dot {
namespace {

/// `{a b} -> {c d}` makes an edge for each pair, so a small file can ask for very many.
constexpr std::uint64_t kMaxPairedEdges = 1'000'000;

void limitPairedEdges(std::span<const Token> tokens) {
  struct Group {
    std::uint64_t namesBefore;
    std::uint64_t sources;
    std::optional<std::string_view> name;
  };
  std::vector<Group> open;
  // A subgraph that is opened again keeps its earlier members.
  std::map<std::string_view, std::uint64_t> namedSizes;
  std::uint64_t names = 0;
  std::uint64_t pairs = 0;
  std::uint64_t lastSize = 0;
  std::uint64_t sources = 0;
  const auto finishEnd = [&](std::uint64_t size, std::uint64_t itsSources) {
    lastSize = size;
    if (size > 1 || itsSources > 1) pairs += size * itsSources;
  };
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.isNode) {
      ++names;
      finishEnd(1, std::exchange(sources, 0));
    } else if (token.is("->")) {
      sources = lastSize;
    } else if (token.is("{")) {
      open.push_back({names, std::exchange(sources, 0), {}});
      if (startOfGroup(tokens, at) + 2 == at) {
        open.back().name = tokens[at - 1].text;
        names += namedSizes[tokens[at - 1].text];
      }
    } else if (token.is("}") && !open.empty()) {
      const Group& group = open.back();
      finishEnd(std::min<std::uint64_t>(names - group.namesBefore, tokens.size()), group.sources);
      if (group.name) namedSizes[*group.name] = lastSize;
      open.pop_back();
    } else if (token.kind == Token::Kind::Name && tokens[at - 1].is("subgraph") &&
               at + 1 < tokens.size() && !tokens[at + 1].is("{")) {
      throw InputError(kInputSyntax, tokens[at + 1].span, "expected `{` after the subgraph's name");
    }
    if (pairs > kMaxPairedEdges) {
      throw InputError(
          kInputLimit, token.span,
          fmt::format("edges at subgraphs stand for more than {} pairs of nodes", kMaxPairedEdges));
    }
  }
}

struct Mention {
  Span span;
  std::string_view cluster;
  bool hasAttributes = false;
};

/// Where each name stands as a node, by its number. The tokens follow the grammar.
std::vector<Mention> locateNodes(std::span<const Token> tokens, const NameIndex& names) {
  std::vector<Mention> mentions(names.names().size());
  std::size_t depth = 0;
  std::string_view cluster;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    const Token& before = tokens[at - 1];
    const Token& token = tokens[at];
    if (token.is("{")) ++depth;
    if (token.is("}") && --depth == 1) cluster = {};
    if (token.kind == Token::Kind::Name && before.is("subgraph") && depth == 1)
      cluster = token.text;
    if (!token.isNode) continue;

    const bool hasAttributes = !before.is("->") && tokens[at + 1].is("[");
    Mention& mention = mentions[*names.find(token.text)];
    if (!mention.span.known() || (hasAttributes && !mention.hasAttributes)) {
      mention = {token.span, cluster, hasAttributes};
    }
  }
  return mentions;
}

Drawing readDrawing(std::span<const Token> tokens) {
  limitPairedEdges(tokens);
  NameIndex names;
  Statements statements = parse(tokens, names);
  const std::vector<Mention> mentions = locateNodes(tokens, names);
  const auto textOf = [&](std::optional<std::uint32_t> number) {
    return number ? names.names()[*number] : std::string_view();
  };

  Drawing drawing{.span = tokens.front().span};
  const auto brace = std::ranges::find_if(tokens, [](const Token& token) { return token.is("{"); });
  if (brace[-1].kind == Token::Kind::Name) drawing.name = brace[-1].text;
  std::ranges::sort(statements.nodes, {},
                    [&](const Statements::Node& node) { return mentions[node.name].span; });
  std::vector<std::uint32_t> places(mentions.size());
  for (const Statements::Node& node : statements.nodes) {
    const Mention& mention = mentions[node.name];
    places[node.name] = static_cast<std::uint32_t>(drawing.nodes.size());
    drawing.nodes.push_back({textOf(node.name), textOf(node.label), mention.cluster, mention.span});
  }
  for (const Statements::Edge& edge : statements.edges) {
    const std::string_view direction = textOf(edge.direction);
    if (direction != "back") {
      drawing.edges.push_back({places[edge.from], places[edge.to], textOf(edge.style)});
    }
    if (direction == "back" || direction == "both") {
      drawing.edges.push_back({places[edge.to], places[edge.from], textOf(edge.style)});
    }
  }
  return drawing;
}

}  // namespace

std::vector<Drawing> readDrawings(SourceFile& file) {
  Tokenizer tokenizer(file);
  std::vector<Drawing> drawings;
  for (auto tokens = tokenizer.nextGraph(); !tokens.empty(); tokens = tokenizer.nextGraph()) {
    drawings.push_back(readDrawing(tokens));
  }
  if (drawings.empty()) throw InputError(kInputSyntax, file.span(0, 0), "the file holds no graph");
  return drawings;
}

}  // namespace causalcheck::dot
