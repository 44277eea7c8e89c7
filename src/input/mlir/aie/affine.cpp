#include "input/mlir/aie/affine.h"

#include "causalcheck/input/scanner.h"
#include "causalcheck/support/name_index.h"

namespace causalcheck::aie {
namespace {

class AffineEvaluator {
 public:
  AffineEvaluator(std::string_view text, std::span<const Operand> inputs, const SsaScope& scope,
                  ProgramBuilder& builder)
      : text_(text), inputs_(inputs), scope_(scope), builder_(builder) {}

  std::vector<Operand> results() {
    const bool isSubscript = accept("[");
    if (!isSubscript) readInputNames();
    const std::string_view closer = isSubscript ? "]" : ")";
    std::vector<Operand> values;
    while (!failed_ && !accept(closer)) {
      values.push_back(constraint());
      accept(",");
    }
    if (failed_) return {Operand::unknown()};
    return values;
  }

 private:
  static constexpr int kMaxDepth = 64;
  static constexpr CharSet kTokenBytes = kLettersAndDigits.with("%#$.");

  /// `affine_map<(d0)[s0] -> (` or `affine_set<(d0)[s0] : (`.
  void readInputNames() {
    token();
    failed_ = !accept("<");
    while (!failed_ && !accept("->") && !accept(":")) {
      if (accept("(") || accept(")") || accept("[") || accept("]") || accept(",")) continue;
      names_.insert(token());
    }
    failed_ = failed_ || !accept("(");
  }

  Operand constraint() {
    const Operand left = sum();
    if (accept(">=")) return builder_.compute(Operator::GreaterEqual, left, sum());
    if (accept("<=")) return builder_.compute(Operator::LessEqual, left, sum());
    if (accept("==")) return builder_.compute(Operator::Equal, left, sum());
    return left;
  }

  Operand sum() {
    Operand value = product();
    while (!failed_) {
      const bool adds = accept("+");
      if (!adds && !accept("-")) break;
      value = builder_.compute(adds ? Operator::Add : Operator::Subtract, value, product());
    }
    return value;
  }

  Operand product() {
    Operand value = factor();
    while (!failed_) {
      if (accept("*")) {
        value = builder_.multiply(value, factor());
      } else if (accept("floordiv")) {
        value = builder_.compute(Operator::DivideFloor, value, factor());
      } else if (accept("ceildiv")) {
        value = builder_.compute(Operator::DivideCeiling, value, factor());
      } else if (accept("mod")) {
        const Operand modulus = factor();
        const Operand quotient = builder_.compute(Operator::DivideFloor, value, modulus);
        value = builder_.compute(Operator::Subtract, value, builder_.multiply(quotient, modulus));
      } else {
        break;
      }
    }
    return value;
  }

  Operand factor() {
    failed_ = failed_ || depth_ == kMaxDepth;
    if (failed_) return Operand::unknown();
    ++depth_;
    Operand value;
    if (accept("-")) {
      value = builder_.compute(Operator::Subtract, Operand::of(0), factor());
    } else if (accept("(") || accept("symbol(")) {
      value = sum();
      failed_ = failed_ || !accept(")");
    } else {
      value = valueOf(token());
    }
    --depth_;
    return value;
  }

  Operand valueOf(std::string_view name) const {
    if (const auto number = mlir::parseInteger(name)) return Operand::of(*number);
    if (const SsaValue* value = scope_.find(name)) return value->number;
    const auto position = names_.find(name);
    return position && *position < inputs_.size() ? inputs_[*position] : Operand::unknown();
  }

  void skipBlanks() {
    while (!text_.empty() && kBlanks.has(text_.front())) text_.remove_prefix(1);
  }

  bool accept(std::string_view expected) {
    skipBlanks();
    if (!text_.starts_with(expected)) return false;
    text_.remove_prefix(expected.size());
    return true;
  }

  std::string_view token() {
    skipBlanks();
    std::size_t length = 0;
    while (length < text_.size() && kTokenBytes.has(text_[length])) ++length;
    failed_ = failed_ || length == 0;
    const std::string_view found = text_.substr(0, length);
    text_.remove_prefix(length);
    return found;
  }

  std::string_view text_;
  std::span<const Operand> inputs_;
  const SsaScope& scope_;
  ProgramBuilder& builder_;
  NameIndex names_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::vector<Operand> computeAffine(std::string_view text, std::span<const Operand> inputs,
                                   const SsaScope& scope, ProgramBuilder& builder) {
  return AffineEvaluator(text, inputs, scope, builder).results();
}

}  // namespace causalcheck::aie
