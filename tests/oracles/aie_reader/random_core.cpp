#include <fmt/format.h>

#include <array>
#include <random>

#include "oracles/aie_reader/generators.h"

namespace causalcheck::aie::oracle {
namespace {

/// Works on the pair (a, b).
struct Statement {
  enum class Kind : std::uint8_t { Swap, Mix, Release, Loop, Branch };
  Kind kind;
  int number;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};
using Statements = std::vector<Statement>;

Statements generate(std::mt19937& random, int depth) {
  Statements statements(random() % 4 + (depth == 0 ? 2 : 0));
  for (Statement& statement : statements) {
    statement.kind = static_cast<Statement::Kind>(random() % (depth < 3 ? 5 : 3));
    statement.number = static_cast<int>(random() % 7);
    if (statement.kind >= Statement::Kind::Loop) statement.body = generate(random, depth + 1);
    if (statement.kind == Statement::Kind::Branch)
      statement.otherwise = generate(random, depth + 1);
  }
  return statements;
}

void execute(const Statements& statements, std::uint32_t& a, std::uint32_t& b,
             std::vector<std::string>& trace) {
  for (const Statement& statement : statements) {
    switch (statement.kind) {
      case Statement::Kind::Swap: std::swap(a, b); break;
      case Statement::Kind::Mix: a = a * 40503U + b; break;
      case Statement::Kind::Release:
        trace.push_back(fmt::format("release lock {}", a % 61U));
        break;
      case Statement::Kind::Loop:
        for (int counter = 1; counter < statement.number; counter += 2) {
          b += static_cast<std::uint32_t>(counter);
          execute(statement.body, a, b, trace);
        }
        break;
      case Statement::Kind::Branch:
        execute(static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b) ? statement.body
                                                                            : statement.otherwise,
                a, b, trace);
    }
  }
}

class Printer {
 public:
  explicit Printer(bool isStructured) : isStructured_(isStructured) {}

  std::string design(const Statements& statements) {
    text_ =
        "aie.device(npu2) {\n%tile = aie.tile(0, 2)\n%lock = aie.lock(%tile)\naie.core(%tile) {\n";
    print(statements, {constant(3), constant(-8)});
    return text_ + "aie.end\n}\n}\n";
  }

 private:
  using Pair = std::array<std::string, 2>;

  std::string fresh(char sigil) { return fmt::format("{}v{}", sigil, count_++); }
  std::string define(const std::string& op) {
    std::string name = fresh('%');
    text_ += fmt::format("{} = {} : i32\n", name, op);
    return name;
  }
  std::string constant(int value) { return define(fmt::format("arith.constant {}", value)); }
  std::string binary(std::string_view op, const std::string& left, const std::string& right) {
    return define(fmt::format("arith.{} {}, {}", op, left, right));
  }

  Pair print(const Statements& statements, Pair values) {
    for (const Statement& statement : statements) {
      switch (statement.kind) {
        case Statement::Kind::Swap: std::swap(values[0], values[1]); break;
        case Statement::Kind::Mix:
          values[0] = binary("addi", binary("muli", values[0], constant(40503)), values[1]);
          break;
        case Statement::Kind::Release: {
          const std::string amount = binary("remui", values[0], constant(61));
          text_ += fmt::format("aie.use_lock(%lock, Release, {})\n", amount);
          break;
        }
        case Statement::Kind::Loop: values = printLoop(statement, values); break;
        case Statement::Kind::Branch: values = printBranch(statement, values);
      }
    }
    return values;
  }

  Pair printLoop(const Statement& loop, const Pair& values) {
    const std::array bounds{constant(1), constant(loop.number), constant(2)};
    const std::string counter = fresh('%');
    Pair carried{fresh('%'), fresh('%')};
    const auto printBody = [&] {
      return print(loop.body, {carried[0], binary("addi", carried[1], counter)});
    };
    if (isStructured_) {
      const std::string result = fresh('%');
      text_ += fmt::format(
          "{}:2 = scf.for {} = {} to {} step {} iter_args({} = {}, {} = {}) -> (i32, i32) : i32 "
          "{{\n",
          result, counter, bounds[0], bounds[1], bounds[2], carried[0], values[0], carried[1],
          values[1]);
      yield(printBody());
      return {result + "#0", result + "#1"};
    }
    const std::array labels{fresh('^'), fresh('^'), fresh('^')};
    text_ += fmt::format(
        "cf.br {0}({1}, {2}, {3} : i32, i32, i32)\n{0}({4}: i32, {5}: i32, {6}: i32):\n", labels[0],
        bounds[0], values[0], values[1], counter, carried[0], carried[1]);
    const std::string goesOn = binary("cmpi slt,", counter, bounds[1]);
    text_ += fmt::format("cf.cond_br {0}, {1}, {2}\n{1}:\n", goesOn, labels[1], labels[2]);
    const Pair next = printBody();
    const std::string advanced = binary("addi", counter, bounds[2]);
    text_ += fmt::format("cf.br {}({}, {}, {} : i32, i32, i32)\n{}:\n", labels[0], advanced,
                         next[0], next[1], labels[2]);
    return carried;
  }

  Pair printBranch(const Statement& branch, const Pair& values) {
    const std::string condition = binary("cmpi slt,", values[0], values[1]);
    if (isStructured_) {
      const std::string result = fresh('%');
      text_ += fmt::format("{}:2 = scf.if {} -> (i32, i32) {{\n", result, condition);
      yield(print(branch.body, values));
      text_ += "else {\n";
      yield(print(branch.otherwise, values));
      return {result + "#0", result + "#1"};
    }
    const std::array labels{fresh('^'), fresh('^'), fresh('^')};
    text_ += fmt::format("cf.cond_br {}, {}, {}\n", condition, labels[0], labels[1]);
    for (const std::size_t arm : {0, 1}) {
      text_ += labels[arm] + ":\n";
      const Pair result = print(arm == 0 ? branch.body : branch.otherwise, values);
      text_ += fmt::format("cf.br {}({}, {} : i32, i32)\n", labels[2], result[0], result[1]);
    }
    Pair merged{fresh('%'), fresh('%')};
    text_ += fmt::format("{}({}: i32, {}: i32):\n", labels[2], merged[0], merged[1]);
    return merged;
  }

  void yield(const Pair& values) {
    text_ += fmt::format("scf.yield {}, {} : i32, i32\n}}\n", values[0], values[1]);
  }

  bool isStructured_;
  std::string text_;
  int count_ = 0;
};

}  // namespace

RandomCore randomCore(std::uint32_t seed) {
  std::mt19937 random(seed);
  Statements statements = generate(random, 0);
  statements.push_back({Statement::Kind::Release});
  RandomCore core{Printer(true).design(statements), Printer(false).design(statements)};
  std::uint32_t a = 3;
  auto b = static_cast<std::uint32_t>(-8);
  execute(statements, a, b, core.trace);
  return core;
}

}  // namespace causalcheck::aie::oracle
