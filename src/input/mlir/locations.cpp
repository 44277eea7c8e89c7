#include "input/mlir/locations.h"

#include <optional>

#include "causalcheck/input/scanner.h"

namespace causalcheck::mlir {
namespace {

class OriginFinder {
 public:
  OriginFinder(const Node* nodes, const Aliases& aliases, SourceFile& file)
      : nodes_(nodes), aliases_(aliases), file_(file) {}

  std::optional<std::uint32_t> originOf(const Node& location) {
    stepsLeft_ = kMaxSteps;
    return search(&location + 1, location.next(), std::nullopt);
  }

 private:
  /// Bounds the work for one op, since aliases can refer to each other in a circle.
  static constexpr int kMaxSteps = 100;
  using OriginIndex = std::optional<std::uint32_t>;

  /// The first place in a file among the siblings [at, end), as inlined into `caller`.
  OriginIndex search(const Node* at, const Node* end, OriginIndex caller) {
    for (; at != end && stepsLeft_-- > 0; at = at->next()) {
      if (const OriginIndex found = read(at, end, caller)) return found;
    }
    return std::nullopt;
  }

  OriginIndex read(const Node* at, const Node* end, OriginIndex caller) {
    if (at->is(Kind::String)) return readPlace(at, end, caller);
    if (at->isWord("callsite") && at->next() != end) return readCallSite(*at->next(), caller);
    if (!at->is(Kind::Word)) return search(at + 1, at->next(), caller);
    const auto alias = aliases_.find(at->text());
    if (alias == aliases_.end()) return std::nullopt;
    return search(nodes_ + alias->second.begin, nodes_ + alias->second.end, caller);
  }

  /// `"file":line:column`, where the column is optional.
  OriginIndex readPlace(const Node* at, const Node* end, OriginIndex caller) {
    const auto numberAt = [&](std::ptrdiff_t offset) {
      const bool present = end - at > offset && at[offset - 1].isMark(":");
      return static_cast<std::uint32_t>(present ? at[offset].integer().value_or(0) : 0);
    };
    if (numberAt(2) == 0) return std::nullopt;
    return file_.addOrigin({at->text(), {numberAt(2), numberAt(4)}, caller});
  }

  /// `(callee at caller)`.
  OriginIndex readCallSite(const Node& parens, OriginIndex outer) {
    const Node* callerStart = parens.after("at");
    if (callerStart == nullptr) return std::nullopt;
    const OriginIndex caller = search(callerStart, parens.next(), outer);
    const OriginIndex callee = search(&parens + 1, callerStart - 1, caller ? caller : outer);
    return callee ? callee : caller;
  }

  const Node* nodes_;
  const Aliases& aliases_;
  SourceFile& file_;
  int stepsLeft_ = 0;
};

}  // namespace

void recordOrigins(const Node& part, const Node* nodes, const Aliases& aliases, SourceFile& file) {
  OriginFinder finder(nodes, aliases, file);
  const Scanner spans(file);
  for (const Node* node = &part; node != part.next(); ++node) {
    const Node* location = node->is(Kind::Op) ? node->child(Kind::Location) : nullptr;
    if (location == nullptr) continue;
    if (const auto origin = finder.originOf(*location)) {
      file.setOrigin(spans.spanOf(node->text()), *origin);
    }
  }
}

}  // namespace causalcheck::mlir
