#include "input/ptx/lexer.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <limits>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"

namespace causalcheck::ptx {
namespace {

constexpr CharSet kNameStart = kLetters.with("$%");
constexpr CharSet kNameRest = kLettersAndDigits.with("$");

/// How tightly a binary operator binds, by its first character; 0 if it is none.
int strengthOf(char first, char second) {
  switch (first) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<':
    case '>': return first == second ? 4 : 0;
    case '+':
    case '-': return 5;
    case '*':
    case '/': return 6;
    default: return 0;
  }
}

std::int64_t combine(char operation, std::int64_t left, std::int64_t right) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  switch (operation) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return static_cast<std::int64_t>(a << (b % 64));
    case '>': return left >> (b % 64);
    case '+': return static_cast<std::int64_t>(a + b);
    case '-': return static_cast<std::int64_t>(a - b);
    case '*': return static_cast<std::int64_t>(a * b);
    default: return right == -1 ? static_cast<std::int64_t>(-a) : left / right;
  }
}

/// Takes the prefix that gives a literal's base off `digits`.
int takeBase(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char marker = static_cast<char>(digits[1] | ' ');
  if (std::string_view("xfdb").find(marker) == std::string_view::npos) return 8;
  digits.remove_prefix(2);
  return marker == 'b' ? 2 : 16;
}

}  // namespace

void Lexer::expect(char byte) {
  if (!accept(byte)) failExpecting(fmt::format("`{}`", byte));
}

bool Lexer::atName() { return kNameStart.has(next()); }

std::string_view Lexer::name(std::string_view expected) {
  if (!atName()) failExpecting(expected);
  const char* begin = position();
  advance();
  take(kNameRest);
  return since(begin);
}

std::string_view Lexer::withQualifiers(const char* begin) {
  while (peek() == '.' || (peek() == ':' && peek(1) == ':')) {
    advance(peek() == '.' ? 1 : 2);
    take(kLettersAndDigits);
  }
  return since(begin);
}

std::string_view Lexer::directive() {
  expect('.');
  const char* begin = position();
  if (take(kLettersAndDigits).empty()) failExpecting("a directive");
  if (peek() == ':' && peek(1) == ':') {
    advance(2);
    take(kLettersAndDigits);
  }
  return since(begin);
}

std::string_view Lexer::peekDirective() {
  if (next() != '.') return {};
  return Lexer(*this).directive();
}

std::uint32_t Lexer::count() {
  skipTrivia();
  const char* begin = position();
  const std::int64_t value = literal();
  if (value < 0 || value > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError(kInputBadValue, spanOf(since(begin)), "this number does not fit in 32 bits");
  }
  return static_cast<std::uint32_t>(value);
}

void Lexer::skipPast(char last) {
  while (!accept(last)) {
    if (peek() == '\0') failExpecting(fmt::format("`{}`", last));
    if (peek() == '"') {
      takeString();
    } else {
      advance();
    }
  }
}

void Lexer::failNesting() const {
  throw InputError(kInputLimit, spanOf(since(position())),
                   fmt::format("this is nested more than {} levels deep", kMaxNesting));
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kMaxNesting
std::int64_t Lexer::binary(int weakest, std::uint32_t depth) {
  std::int64_t value = unary(depth);
  while (next() != '\0') {
    const std::string_view operation(position(), 1);
    const int strength = strengthOf(peek(), peek(1));
    if (strength <= weakest) break;
    advance(peek() == '<' || peek() == '>' ? 2 : 1);
    const std::int64_t right = binary(strength, depth + 1);
    if (operation == "/" && right == 0) fail(operation, "this divides by zero");
    value = combine(operation[0], value, right);
  }
  return value;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kMaxNesting
std::int64_t Lexer::unary(std::uint32_t depth) {
  if (depth > kMaxNesting) failNesting();
  if (accept('-')) return combine('-', 0, unary(depth + 1));
  if (accept('+')) return unary(depth + 1);
  if (accept('~')) return ~unary(depth + 1);
  if (!accept('(')) return literal();
  const std::int64_t value = binary(0, depth + 1);
  expect(')');
  return value;
}

std::int64_t Lexer::literal() {
  if (!kDigits.has(next())) failExpecting("a number");
  const std::string_view text = takeNumber();
  std::string_view digits = text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  const int base = takeBase(digits);
  const char* end = digits.data() + digits.size();
  if (base != 16 && digits.find_first_of(".eE") != std::string_view::npos) {
    double real = 0;
    if (std::from_chars(digits.data(), end, real).ptr == end) {
      return std::bit_cast<std::int64_t>(real);
    }
  }
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (error != std::errc() || stop != end) fail(text, "this is not a number of at most 64 bits");
  return static_cast<std::int64_t>(value);
}

}  // namespace causalcheck::ptx
