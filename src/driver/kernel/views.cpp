#include "driver/kernel/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>

#include "causalcheck/analysis/kernel/chain.h"
#include "causalcheck/analysis/kernel/moves.h"
#include "causalcheck/report/dot.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/support/text.h"

namespace causalcheck::driver {
namespace {

using namespace causalcheck::kernel;

/// Deeper scopes are not indented further, or the listing would grow with the square of the depth.
constexpr std::size_t kMaxIndent = 24;

/// How two ops relate: `chain` leads from the first to the second, unless it is `reversed`.
struct Relation {
  OpId first;
  OpId second;
  Chain chain;
  bool reversed = false;
};

std::string relationText(const Kernel& kernel, const Relation& relation) {
  const std::string first = printable(mention(kernel, relation.first));
  const std::string second = printable(mention(kernel, relation.second));
  if (relation.chain.empty()) {
    return fmt::format("{} and {} are free: no rule orders them\n", first, second);
  }
  std::string out =
      fmt::format("{} must come {} {}:\n", first, relation.reversed ? "after" : "before", second);
  std::size_t step = 0;
  for (const Link& link : relation.chain) {
    out += fmt::format("  {}. {}\n", ++step, printable(describe(kernel, link)));
  }
  return out;
}

std::string relationJson(const Kernel& kernel, const Relation& relation) {
  const auto name = [&](OpId op) { return kernel.details[op].name; };
  const std::string_view forced = relation.reversed ? "after" : "before";
  std::string out;
  report::JsonWriter json(out);
  json.beginObject().member("first", name(relation.first)).member("second", name(relation.second));
  json.member("relation", relation.chain.empty() ? "free" : forced).key("chain").beginArray();
  for (const Link& link : relation.chain) {
    json.beginObject(report::JsonWriter::Flow::Inline);
    json.member("from", name(link.from)).member("to", name(link.to));
    json.member("rule", nameOf(link.reason)).member("reason", meaningOf(link.reason)).end();
  }
  json.end().end();
  return out;
}

std::string relationDot(const Kernel& kernel, const Relation& relation) {
  std::string out;
  if (relation.chain.empty()) {
    report::writeDot({.title = "free",
                      .nodes = {{.label = codeOf(kernel, relation.first)},
                                {.label = codeOf(kernel, relation.second)}}},
                     out);
  } else {
    report::writeDot(pictureOf(kernel, relation.chain), out);
  }
  return out;
}

}  // namespace

std::string scheduleListing(const Kernel& kernel, const Order& order) {
  const IdVector<OpId, Move> moves = movesIn(kernel, order);
  const auto stayed = static_cast<std::size_t>(std::ranges::count(moves, Move::Stayed));
  std::string out = fmt::format("kernel {}: {}, {} moved\n", printable(kernel.name),
                                counted(order.size(), "op"), order.size() - stayed);
  const std::size_t width = std::to_string(order.size()).size();
  std::size_t depth = 0;
  std::size_t position = 0;
  for (const OpId op : order) {
    if (kernel.ops[op].isCloser()) --depth;
    const std::string number = std::to_string(++position);
    const bool up = moves[op] == Move::Up;
    const char* mark = up ? " ^ " : " v ";
    out.append(width - number.size(), ' ').append(number);
    out.append(moves[op] == Move::Stayed ? "   " : mark);
    out.append(2 * std::min(depth, kMaxIndent), ' ');
    out += printable(codeOf(kernel, op, std::numeric_limits<std::size_t>::max()));
    if (moves[op] != Move::Stayed) {
      fmt::format_to(std::back_inserter(out), "  (moved {} from {})", up ? "up" : "down",
                     op.index() + 1);
    }
    out += '\n';
    if (kernel.ops[op].isOpener()) ++depth;
  }
  return out;
}

std::string whyOrdered(const Kernel& kernel, const Precedence& precedence, OpId first, OpId second,
                       ViewFormat format) {
  Relation relation{.first = first, .second = second};
  if (auto forward = chainBetween(kernel, precedence, first, second)) {
    relation.chain = std::move(*forward);
  } else if (auto backward = chainBetween(kernel, precedence, relation.second, relation.first)) {
    relation.chain = std::move(*backward);
    relation.reversed = true;
  }
  if (format == ViewFormat::Json) return relationJson(kernel, relation);
  return format == ViewFormat::Dot ? relationDot(kernel, relation) : relationText(kernel, relation);
}

}  // namespace causalcheck::driver
