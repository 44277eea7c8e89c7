#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "causalcheck/analysis/gpu/scope/check.h"
#include "causalcheck/diag/rules/gpu.h"
#include "causalcheck/support/text.h"

namespace causalcheck::gpu::scope {
namespace {

using enum Binding;

/// The first binding's total is the product of the other two.
constexpr std::array<std::array<Binding, 3>, 5> kProducts{{
    {KernelCta, KernelCluster, ClusterCta},
    {CtaWarp, CtaWarpgroup, WarpgroupWarp},
    {CtaThread, CtaWarp, WarpThread},
    {CtaThread, CtaWarpgroup, WarpgroupThread},
    {WarpgroupThread, WarpgroupWarp, WarpThread},
}};
constexpr std::array<std::pair<Binding, std::int64_t>, 3> kFixedByHardware{
    {{WarpThread, kLanesPerWarp},
     {WarpgroupWarp, kWarpsPerWarpgroup},
     {WarpgroupThread, kThreadsPerWarpgroup}}};

std::string_view bindingName(Binding binding) {
  return kBindingNames[static_cast<std::size_t>(binding)];
}

/// A number times some unknowns.
struct Total {
  std::int64_t number = 1;
  /// Sorted.
  std::vector<std::string_view> symbols;
  /// The declaration that it comes from; none if it follows from the launch alone.
  const Declaration* source = nullptr;

  bool isNumber() const { return symbols.empty(); }
  std::string text() const {
    std::string result = number == 1 && !isNumber() ? "" : std::to_string(number);
    for (const std::string_view symbol : symbols)
      result += fmt::format("{}{}", result.empty() ? "" : " * ", symbol);
    return result;
  }
};

Total totalOf(const Declaration& declaration) {
  Total total{.source = &declaration};
  for (const Extent& extent : declaration.extents) {
    total.number = saturatedProduct(total.number, extent.number);
    if (!extent.symbol.empty()) total.symbols.push_back(extent.symbol);
  }
  std::ranges::sort(total.symbols);
  return total;
}

std::optional<std::string> faultInForm(const Declaration& declaration, bool hasClusterCta) {
  const std::size_t ids = declaration.names.size();
  const std::size_t extents = declaration.extents.size();
  const Binding binding = declaration.binding;
  const bool hasDimensions = binding == KernelCluster || binding == KernelCta ||
                             binding == ClusterCta || binding == CtaThread;
  if (extents == 0 && ids != 1) return "has no extents, so it must have exactly one id";
  if (extents != 0 && ids != extents) {
    return fmt::format("has {} but {}", counted(ids, "id"), counted(extents, "extent"));
  }
  if (ids > (hasDimensions ? 3 : 1)) {
    return fmt::format("has {} dimensions, but allows only {}", ids, hasDimensions ? 3 : 1);
  }
  if (declaration.preferred && (binding != ClusterCta || extents == 0)) {
    return "has preferred extents, which only `cluster_cta` with extents of its own allows";
  }
  if (declaration.preferred && declaration.preferred->size() != extents) {
    return fmt::format("has {} but {}", counted(extents, "extent"),
                       counted(declaration.preferred->size(), "preferred extent"));
  }
  if (binding == ClusterCtaPair && !hasClusterCta) return "needs a declaration of `cluster_cta`";
  return std::nullopt;
}

class DeclarationCheck {
 public:
  explicit DeclarationCheck(const Design& design) : design_(design) {}

  std::vector<Finding> run() {
    const bool hasClusterCta =
        std::ranges::count(design_.declarations, ClusterCta, &Declaration::binding) != 0;
    for (const Declaration& declaration : design_.declarations) {
      if (const auto fault = faultInForm(declaration, hasClusterCta)) {
        fail(&declaration,
             fmt::format("this `{}` declaration {}", bindingName(declaration.binding), *fault));
      } else if (!declaration.extents.empty() && declaration.binding != ClusterCtaPair) {
        learn(declaration.binding, totalOf(declaration));
      }
    }
    close();
    learnLaunch();
    close();
    if (findings_.empty()) checkHardware();
    if (findings_.empty()) checkDeferred();
    return std::move(findings_);
  }

 private:
  void fail(const Declaration* declaration, std::string message) {
    findings_.push_back({.rule = &kGpuBadDeclaration,
                         .span = declaration != nullptr ? declaration->span : design_.launch.span,
                         .message = std::move(message)});
    if (declaration != nullptr)
      findings_.back().subjects = {std::string(bindingName(declaration->binding))};
  }

  const Total* find(Binding binding) const {
    const auto found = totals_.find(binding);
    return found == totals_.end() ? nullptr : &found->second;
  }

  void learn(Binding binding, const Total& total) {
    const Total& known = totals_.try_emplace(binding, total).first->second;
    if (known.number == total.number && known.symbols == total.symbols) return;
    // The launch may well be one value of an unknown.
    if (total.source == nullptr && !known.isNumber()) return;
    fail(total.source != nullptr ? total.source : known.source,
         fmt::format("`{}` has the total {}, but {} it {}", bindingName(binding), known.text(),
                     total.source != nullptr ? "the declarations also make" : "the launch makes",
                     total.text()));
  }

  void learnLaunch() {
    if (!findings_.empty()) return;
    const Launch& launch = design_.launch;
    learn(CtaThread, {launch.threads});
    if (launch.clusterIsStated) learn(ClusterCta, {launch.cluster});
    // Cluster axes alone, or a plain count beside a declared cluster, may describe just one
    // cluster.
    const bool mayBeOneCluster = launch.ctas == launch.cluster && find(ClusterCta) != nullptr;
    if (launch.ctasAreKnown && !mayBeOneCluster) learn(KernelCta, {launch.ctas});
  }

  void divide(Binding whole, Binding known, Binding wanted) {
    const Total& top = *find(whole);
    const Total& bottom = *find(known);
    if (bottom.number == 0 || !std::ranges::includes(top.symbols, bottom.symbols)) return;
    Total quotient{
        top.number / bottom.number, {}, bottom.source != nullptr ? bottom.source : top.source};
    std::ranges::set_difference(top.symbols, bottom.symbols, std::back_inserter(quotient.symbols));
    if (top.number % bottom.number == 0) {
      learn(wanted, quotient);
    } else if (quotient.isNumber()) {
      fail(quotient.source,
           fmt::format("the `{}` total {} is no multiple of the `{}` total {}", bindingName(whole),
                       top.text(), bindingName(known), bottom.text()));
    }
  }

  void close() {
    for (std::size_t before = 0; std::exchange(before, totals_.size()) != totals_.size();) {
      for (const auto [whole, outer, inner] : kProducts) {
        if (!findings_.empty()) return;
        const Total* a = find(outer);
        const Total* b = find(inner);
        if (a != nullptr && b != nullptr) {
          Total product{saturatedProduct(a->number, b->number),
                        {},
                        a->source != nullptr ? a->source : b->source};
          std::ranges::merge(a->symbols, b->symbols, std::back_inserter(product.symbols));
          learn(whole, product);
        } else if (find(whole) != nullptr && (a != nullptr || b != nullptr)) {
          divide(whole, a != nullptr ? outer : inner, a != nullptr ? inner : outer);
        }
      }
    }
  }

  void checkHardware() {
    for (const Declaration& declaration : design_.declarations) {
      const bool countsWarps =
          declaration.binding >= CtaWarpgroup && declaration.binding <= WarpThread;
      if (countsWarps && design_.launch.threads % kLanesPerWarp != 0) {
        fail(&declaration, fmt::format("`{}` needs whole warps, but the CTA has {} threads",
                                       bindingName(declaration.binding), design_.launch.threads));
        return;
      }
    }
    for (const auto& [binding, size] : kFixedByHardware) {
      const Total* total = find(binding);
      if (total == nullptr || !total->isNumber() || total->number == size) continue;
      fail(total->source, fmt::format("`{}` has the total {}, but on a GPU it is {}",
                                      bindingName(binding), total->number, size));
      return;
    }
  }

  void checkDeferred() {
    for (const Declaration& declaration : design_.declarations) {
      if (declaration.binding == ClusterCtaPair || find(declaration.binding) != nullptr) continue;
      fail(&declaration, fmt::format("the extent of `{}` follows from no other declaration",
                                     declaration.names.front()));
    }
  }

  const Design& design_;
  std::map<Binding, Total> totals_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> findDeclarationFaults(const Design& design) {
  return DeclarationCheck(design).run();
}

}  // namespace causalcheck::gpu::scope
