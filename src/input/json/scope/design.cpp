#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/input/json/scope.h"
#include "causalcheck/support/text.h"
#include "input/json/scope/statements.h"

namespace causalcheck::gpu::scope {
namespace {

/// With 1,024 threads each, their number is still exact in a JSON number.
constexpr std::int64_t kMaxCtas = std::int64_t{1} << 43;
/// The cluster's axes come first, as they count fastest.
constexpr std::array<std::string_view, 6> kAxisNames{"cbx", "cby", "cbz", "bx", "by", "bz"};

bool isClusterAxis(const CtaAxis& axis) { return axis.name.starts_with('c'); }

void readAxes(json::Value list, Launch& launch) {
  for (const json::Value pair : list.items()) {
    std::vector<json::Value> parts;
    for (const json::Value part : pair.items()) parts.push_back(part);
    if (parts.size() != 2) {
      pair.failExpecting("an axis and its extent, such as [\"cbx\", 2]");
      continue;
    }
    const std::string_view name =
        kAxisNames[parts[0].word(wordsFor<std::size_t>(kAxisNames)).value_or(0)];
    if (std::ranges::count(launch.axes, name, &CtaAxis::name) != 0) {
      parts[0].fail(kInputDuplicateId, fmt::format("the axis `{}` is given twice", name));
      continue;
    }
    launch.axes.push_back({name, parts[1].integer<std::int64_t>(0, kWidestGrid)});
  }
  if (list.isArray() && list.items().empty()) list.failExpecting("at least one axis");
  for (const std::string_view name : kAxisNames) {
    const auto axis = std::ranges::find(launch.axes, name, &CtaAxis::name);
    if (axis == launch.axes.end()) continue;
    if (saturatedProduct(launch.ctas, axis->extent) > kMaxCtas) {
      list.fail(kInputLimit, "the launch has more than 2^43 CTAs");
      axis->extent = 1;
    }
    axis->weight = launch.ctas;
    launch.ctas *= axis->extent;
    if (isClusterAxis(*axis)) launch.cluster = launch.ctas;
  }
}

Launch readLaunch(json::Value value) {
  const std::optional<json::Value> axes = value.find("cta_axes");
  const json::Object object =
      axes ? value.object({"threads", "cta_axes"}) : value.object({"threads", "ctas", "cluster"});
  Launch launch{.span = value.span(),
                .threads = object.required("threads").integer<std::int64_t>(0)};
  if (axes) {
    readAxes(*axes, launch);
    return launch;
  }
  const std::optional<json::Value> ctas = object.optional("ctas");
  const std::optional<json::Value> cluster = object.optional("cluster");
  launch.ctasAreKnown = !ctas || !ctas->isNull();
  if (cluster) launch.cluster = cluster->integer<std::int64_t>(0, kWidestGrid);
  if (!launch.ctasAreKnown) {
    launch.ctas = kWidestGrid - kWidestGrid % std::max<std::int64_t>(launch.cluster, 1);
  } else {
    launch.ctas = ctas ? ctas->integer<std::int64_t>(0, kMaxCtas) : launch.cluster;
    launch.clusterIsStated = cluster.has_value();
    if (!cluster) launch.cluster = launch.ctas;
  }
  launch.axes = {{kFlatCtaAxis, launch.ctas}};
  return launch;
}

std::vector<Extent> readExtents(json::Value list) {
  std::vector<Extent> extents;
  for (const json::Value extent : list.items()) {
    if (extent.isString() && !extent.string().empty() && !parseSigned(extent.string())) {
      extents.push_back({.symbol = extent.string()});
    } else {
      extents.push_back({extent.integer<std::int64_t>(0, kMaxCtas)});
    }
  }
  return extents;
}

Declaration readDeclaration(json::Value value, VariableReader& variables) {
  const json::Object object = value.object({"binding", "names", "extents", "preferred"});
  Declaration declaration{
      .span = value.span(),
      .binding = object.required("binding").word(kBindingWords).value_or(Binding::CtaThread),
  };
  std::vector<json::Value> names;
  for (const json::Value name : object.required("names").items()) {
    names.push_back(name);
    declaration.names.push_back(name.string());
  }
  if (const auto extents = object.optional("extents")) declaration.extents = readExtents(*extents);
  if (const auto extents = object.optional("preferred"))
    declaration.preferred = readExtents(*extents);
  variables.declare(declaration, names);
  return declaration;
}

MemoryNames readMemory(const json::Object& top, std::vector<SharedBuffer>& buffers) {
  MemoryNames names;
  std::uint64_t total = 0;
  const auto add = [&](const json::Object& object, std::uint64_t bytes, bool holdsMbarriers) {
    const bool fitted = total <= kMaxSharedBytes;
    total += alignedSize(bytes);
    if (fitted && total > kMaxSharedBytes) {
      object.value().fail(kInputLimit, "the shared buffers take more than 16 MiB");
    }
    buffers.push_back({object.required("id").string(), object.span(),
                       static_cast<std::uint32_t>(bytes), holdsMbarriers});
  };
  for (const json::Value value : top.items("shared")) {
    const json::Object object = value.object({"id", "bytes"});
    names.buffers.declare(object.required("id"));
    add(object, object.required("bytes").integer<std::uint32_t>(), false);
  }
  names.firstMbarrier = static_cast<std::uint32_t>(buffers.size());
  for (const json::Value value : top.items("mbarriers")) {
    const json::Object object = value.object({"id", "length"});
    names.mbarriers.declare(object.required("id"));
    const std::optional<json::Value> length = object.optional("length");
    add(object, std::uint64_t{kMbarrierBytes} * (length ? length->integer<std::uint32_t>(1) : 1),
        true);
  }
  return names;
}

}  // namespace

Design loadDesign(json::Document& document) {
  const json::Object top =
      document.design("scope", {"launch", "ids", "shared", "mbarriers", "body"});
  Design design{.name = top.string("name", {}), .launch = readLaunch(top.required("launch"))};
  VariableReader variables(design.launch);
  for (const json::Value value : top.items("ids")) {
    design.declarations.push_back(readDeclaration(value, variables));
  }
  const MemoryNames memory = readMemory(top, design.buffers);
  design.statements = readStatements(top.required("body"), variables, memory, document.file());
  document.finish();
  return design;
}

}  // namespace causalcheck::gpu::scope
