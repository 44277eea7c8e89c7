#include "oracles/kernel/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "causalcheck/analysis/kernel/well_formed.h"
#include "causalcheck/input/json/kernel.h"

namespace causalcheck::kernel {
namespace {

class KernelText {
 public:
  std::size_t emit(std::string_view op, const std::vector<std::size_t>& args = {},
                   std::string_view fields = {}) {
    text_ +=
        fmt::format(R"({}{{"id":"v{}","op":"{}"{})", size_ == 0 ? "" : ",\n", size_, op, fields);
    for (std::size_t at = 0; at < args.size(); ++at) {
      text_ += fmt::format(R"({}"v{}")", at == 0 ? R"(,"args":[)" : ",", args[at]);
    }
    text_ += args.empty() ? "}" : "]}";
    return size_++;
  }
  std::size_t declare(std::string_view op, std::string_view form) {
    return emit(op, {}, fmt::format(R"(,"{}":"{}")", op == "param" ? "param" : "scope", form));
  }
  std::size_t constant(std::size_t value) {
    return emit("const", {}, fmt::format(R"(,"value":{})", value));
  }
  std::size_t size() const { return size_; }
  std::string finish(std::string_view facts = {}) const {
    return fmt::format(R"({{"kind":"kernel","version":1,"ops":[{}]{}}})", text_, facts);
  }

 private:
  std::string text_;
  std::size_t size_ = 0;
};

class RandomKernel {
 public:
  RandomKernel(const Shape& shape, std::uint64_t seed) : shape_(shape), random_(seed) {}

  std::string build() {
    const std::size_t output = text_.declare("param", "global_mut");
    const std::size_t input = text_.declare("param", "global");
    const std::size_t other = text_.declare("param", "global_mut");
    const std::size_t inbound = text_.declare("storage", "circular");
    const std::size_t outbound = text_.declare("storage", "circular");
    targets_ = {input, output, other, inbound, outbound};
    values_ = {text_.declare("param", "variable"), text_.constant(2)};
    counts_ = values_;
    addRange();
    while (text_.size() + open_.size() + 1 < shape_.ops) {
      if (below(100) < shape_.controlPercent) {
        addControl();
      } else {
        addOther();
      }
    }
    while (!open_.empty()) close();
    text_.emit("store", {output, value(), value()});
    if (!shape_.facts) return text_.finish();
    return text_.finish(fmt::format(
        R"(,"may_alias":[["v{0}","v{1}"],["v{1}","v{2}"]],"ordered_fifos":[["v{3}","v{4}"]])",
        input, output, other, inbound, outbound));
  }

 private:
  struct Open {
    std::string_view closer;
    std::size_t values;
    std::size_t targets;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::size_t recent(const std::vector<std::size_t>& from, std::size_t window) {
    return from[from.size() - 1 - below(std::min(window, from.size()))];
  }
  /// Values from the top of the kernel leave an op free to move far.
  std::size_t value() { return below(2) == 0 ? values_[below(3)] : recent(values_, 8); }
  /// Target 0 is read-only.
  std::size_t target(std::size_t first) {
    const bool early = targets_.size() == 5 || below(2) == 0;
    return early ? targets_[first + below(5 - first)] : recent(targets_, 3);
  }

  void addRange() {
    const bool group = below(2) == 0;
    const std::size_t axis = below(4) * 1'000'000 + text_.size();
    const std::size_t length = recent(values_, 4);
    values_.push_back(
        text_.emit("range", group ? std::vector{length} : std::vector<std::size_t>(),
                   fmt::format(R"(,"range":"{}","axis":{})", group ? "group" : "local", axis)));
  }

  void close() {
    text_.emit(open_.back().closer);
    values_.resize(open_.back().values);
    targets_.resize(open_.back().targets);
    open_.pop_back();
  }

  void addControl() {
    const std::size_t roll = below(20);
    if (roll < 3) {
      text_.emit("barrier");
    } else if (roll < 5) {
      values_.push_back(text_.emit(
          "asm", below(2) == 0 ? std::vector{target(0)} : std::vector{value(), value()}));
    } else if (open_.size() == 3 || (roll < 12 && !open_.empty())) {
      close();
    } else if (roll % 3 == 0) {
      open_.push_back({"end_if", values_.size(), targets_.size()});
      text_.emit("if", {value()});
    } else {
      open_.push_back({"end_loop", values_.size(), targets_.size()});
      values_.push_back(text_.emit("loop", {below(2) == 0 ? counts_[1] : value()}));
    }
  }

  void addOther() {
    const std::size_t roll = below(20);
    if (roll < 6) {
      values_.push_back(text_.emit("load", {target(0), value()}));
    } else if (roll < 10) {
      text_.emit("store", {target(1), recent(values_, 3), value()});
    } else if (roll < 11) {
      const std::vector<std::string_view> scopes{"register", "register", "local", "circular",
                                                 "global"};
      targets_.push_back(text_.declare("storage", scopes[below(scopes.size())]));
    } else if (roll < 13) {
      values_.push_back(text_.constant(below(4)));
    } else if (roll < 14 && shape_.strayRanges) {
      addRange();
    } else {
      const std::vector<std::string_view> names{"unary", "binary", "binary", "wmma", "stack"};
      const std::vector<std::size_t> counts{1, 2, 2, 3, below(6)};
      const std::size_t pick = below(names.size());
      std::vector<std::size_t> args(counts[pick]);
      for (std::size_t& arg : args) arg = value();
      const bool traps = shape_.facts && below(3) == 0;
      values_.push_back(text_.emit(names[pick], args, traps ? R"(,"can_trap":true)" : ""));
    }
  }

  Shape shape_;
  std::mt19937_64 random_;
  KernelText text_;
  std::vector<std::size_t> values_;
  std::vector<std::size_t> counts_;
  std::vector<std::size_t> targets_;
  std::vector<Open> open_;
};

Kernel loadText(Sources& sources, std::string json) {
  json::Document document(sources.add("kernel.json", std::move(json)));
  return loadKernel(document);
}

Scopes scopesOf(const Kernel& kernel) {
  WellFormedness form = checkWellFormed(kernel);
  if (!form.findings.empty()) throw std::invalid_argument(form.findings.front().message);
  return std::move(*form.scopes);
}

}  // namespace

std::string randomKernel(const Shape& shape, std::uint64_t seed) {
  return RandomKernel(shape, seed).build();
}

std::string straightLineKernel(std::size_t ops) {
  KernelText text;
  const std::size_t input = text.declare("param", "global");
  const std::size_t output = text.declare("param", "global_mut");
  const std::size_t index = text.emit("range", {text.constant(64)}, R"(,"range":"group","axis":0)");
  std::size_t sum = text.emit("load", {input, index});
  while (text.size() + 1 < ops) {
    const std::size_t offset = text.emit("binary", {index, text.constant(text.size())});
    sum = text.emit("binary", {sum, text.emit("unary", {text.emit("load", {input, offset})})});
  }
  text.emit("store", {output, sum, index});
  return text.finish();
}

std::string nestedKernel(std::size_t depth) {
  KernelText text;
  const std::size_t output = text.declare("param", "global_mut");
  const std::size_t scratch = text.declare("storage", "register");
  const std::size_t one = text.constant(1);
  std::size_t last = one;
  for (std::size_t level = 0; level < depth; ++level) {
    text.emit("loop", {one});
    if (level == 0) text.emit("store", {scratch, one, one});
    last = text.emit("load", {scratch, one});
  }
  text.emit("store", {output, last, one});
  for (std::size_t level = 0; level < depth; ++level) text.emit("end_loop");
  return text.finish();
}

Loaded::Loaded(std::string json)
    : sources(std::make_unique<Sources>()),
      kernel(loadText(*sources, std::move(json))),
      scopes(scopesOf(kernel)) {}

Order writtenOrder(const Kernel& kernel) {
  Order order;
  for (const OpId op : kernel.ops.ids()) order.push_back(op);
  return order;
}

void moveOneOp(Order& order, std::size_t reach, std::mt19937_64& random) {
  const std::size_t length = std::min<std::size_t>(2 + random() % reach, order.size());
  const auto stretch = std::span(order).subspan(random() % (order.size() - length + 1), length);
  std::ranges::rotate(stretch, random() % 2 == 0 ? stretch.begin() + 1 : stretch.end() - 1);
}

void moveStretch(Order& order, std::size_t reach, std::mt19937_64& random) {
  const std::size_t first = 1 + random() % reach;
  const std::size_t length = first + 1 + random() % reach;
  const auto both = std::span(order).subspan(random() % (order.size() - length + 1), length);
  std::ranges::rotate(both, both.begin() + static_cast<std::ptrdiff_t>(first));
}

}  // namespace causalcheck::kernel
