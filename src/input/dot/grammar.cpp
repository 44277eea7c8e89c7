#include "input/dot/grammar.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"
#include "causalcheck/support/text.h"

namespace causalcheck::dot {
namespace {

struct NodeAttributes {
  std::string name;
  std::string label;
};
struct EdgeAttributes {
  std::string style;
  std::string direction;
};
using AttributedGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                                              NodeAttributes, EdgeAttributes>;

std::string standIn(std::string_view text, NameIndex& names) {
  return std::to_string(names.insert(text).first);
}

std::optional<std::uint32_t> numberIn(const std::string& attribute) {
  const std::optional<std::uint64_t> number = parseUnsigned(attribute);
  return number ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

/// The tokens as text that Boost reads the way Graphviz reads the original.
std::string textForBoost(std::span<const Token> tokens, NameIndex& names) {
  struct Group {
    std::size_t firstMention;
    std::size_t firstUnlisted;
    bool followsArrow;
    bool hasEdges = false;
  };
  std::vector<Group> open;
  std::string mentions;
  // The mentions that Boost may not count as members of the open groups.
  std::string unlisted;
  std::string text;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    // Boost drops the self-loops of a strict graph.
    if (at == 0 && token.is("strict")) continue;
    if (token.is("{")) {
      // Boost wants the keyword before every subgraph.
      const std::size_t start = startOfGroup(tokens, at);
      if (!open.empty() && start == at) text += "subgraph ";
      open.push_back({mentions.size(), unlisted.size(), start > 0 && tokens[start - 1].is("->")});
    } else if (token.is("->") && !open.empty()) {
      open.back().hasEdges = true;
    } else if (token.is("}") && open.size() > 1) {
      // Boost leaves the ends of a subgraph's edges out of its members.
      if (open.back().hasEdges && !tokens[at - 1].is("->")) {
        text += "subgraph {" + unlisted.substr(open.back().firstUnlisted) + "}";
      }
      // One that is no end of an edge is a member of the next itself, and need not be repeated.
      const bool precedesArrow = at + 1 < tokens.size() && tokens[at + 1].is("->");
      unlisted.resize(open.back().firstUnlisted);
      if (open.back().followsArrow || precedesArrow) {
        unlisted += std::string_view(mentions).substr(open.back().firstMention);
      }
      open.pop_back();
    }
    const std::string word =
        (token.kind == Token::Kind::Name ? standIn(token.text, names) : std::string(token.text)) +
        ' ';
    text += word;
    if (!token.isNode) continue;
    mentions += word;
    unlisted += word;
  }
  return text;
}

void readWithBoost(std::span<const Token> tokens, NameIndex& names, AttributedGraph& graph) {
  const std::string text = textForBoost(tokens, names);
  boost::dynamic_properties attributes(boost::ignore_other_properties);
  attributes.property("name", get(&NodeAttributes::name, graph));
  attributes.property(standIn("label", names), get(&NodeAttributes::label, graph));
  attributes.property(standIn("style", names), get(&EdgeAttributes::style, graph));
  attributes.property(standIn("dir", names), get(&EdgeAttributes::direction, graph));
  boost::read_graphviz(text, graph, attributes, "name");
}

/// Boost does not say where an error is, so this finds the shortest prefix that has it.
[[noreturn]] void failAtFirstError(std::span<const Token> tokens, NameIndex& names,
                                   const std::string& error) {
  const auto isAtEnd = [](const std::string& text) { return text.find("<eof>") != text.npos; };
  if (isAtEnd(error)) {
    throw InputError(kInputSyntax, tokens.back().span, "the file ends before the graph is closed");
  }
  const auto culprit =
      std::ranges::partition_point(tokens.first(tokens.size() - 1), [&](const Token& last) {
        try {
          AttributedGraph ignored;
          readWithBoost({tokens.data(), &last + 1}, names, ignored);
          return true;
        } catch (const boost::bad_graphviz_syntax& failure) {
          return isAtEnd(failure.errmsg);
        }
      });
  constexpr std::size_t kMostBytesQuoted = 40;
  throw InputError(kInputSyntax, culprit->span,
                   fmt::format("unexpected `{}`: {}", culprit->text.substr(0, kMostBytesQuoted),
                               toLower(error.substr(0, error.find(" (token is")))));
}

}  // namespace

Statements parse(std::span<const Token> tokens, NameIndex& names) {
  AttributedGraph graph;
  try {
    readWithBoost(tokens, names, graph);
  } catch (const boost::bad_graphviz_syntax& failure) {
    failAtFirstError(tokens, names, failure.errmsg);
  } catch (const boost::graph_exception&) {
    throw InputError(kInputBadValue, tokens.front().span, "the graph is undirected",
                     "Control flow is written as a `digraph`, with `->` for its edges.");
  }
  Statements statements;
  for (const auto node : boost::make_iterator_range(vertices(graph))) {
    const std::uint32_t name = *numberIn(graph[node].name);
    statements.nodes.push_back({name, numberIn(graph[node].label)});
    for (const auto& edge : boost::make_iterator_range(out_edges(node, graph))) {
      statements.edges.push_back({name, *numberIn(graph[target(edge, graph)].name),
                                  numberIn(graph[edge].style), numberIn(graph[edge].direction)});
    }
  }
  return statements;
}

}  // namespace causalcheck::dot
