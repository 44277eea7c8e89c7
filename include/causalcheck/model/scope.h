#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "causalcheck/model/threads.h"
#include "causalcheck/support/span.h"

namespace causalcheck::gpu::scope {

/// What an id counts: children within a parent.
enum class Binding : std::uint8_t {
  KernelCluster,
  KernelCta,
  ClusterCta,
  CtaWarpgroup,
  CtaWarp,
  WarpgroupWarp,
  WarpThread,
  CtaThread,
  WarpgroupThread,
  ClusterCtaPair,
};
inline constexpr std::array<std::string_view, 10> kBindingNames{
    "kernel_cluster", "kernel_cta",  "cluster_cta", "cta_warpgroup",    "cta_warp",
    "warpgroup_warp", "warp_thread", "cta_thread",  "warpgroup_thread", "cluster_cta_pair"};
/// In the order of `Group`.
inline constexpr std::array<std::string_view, 5> kScopeNames{"thread", "warp", "warpgroup", "cta",
                                                             "cluster"};
inline constexpr std::string_view kLaneAxis = "laneid";
inline constexpr std::string_view kWarpAxis = "warpid";
inline constexpr std::string_view kFlatCtaAxis = "cta_id";

/// The widest grid that CUDA allows, which stands in for one of unknown size.
inline constexpr std::int64_t kWidestGrid = (std::int64_t{1} << 31) - 1;

constexpr std::int64_t floorMod(std::int64_t value, std::int64_t modulus) {
  const std::int64_t rest = value % modulus;
  return rest < 0 ? rest + modulus : rest;
}
constexpr std::int64_t floorDiv(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
/// Stops at the ends of the type instead of wrapping.
std::int64_t saturatedSum(std::int64_t a, std::int64_t b);
std::int64_t saturatedProduct(std::int64_t a, std::int64_t b);

struct CtaAxis {
  std::string_view name;
  std::int64_t extent = 1;
  /// A CTA's number is the sum of its coordinates times these.
  std::int64_t weight = 1;
};

struct Launch {
  Span span;
  std::int64_t threads = 0;
  /// At least one. Clusters are runs of consecutive CTA numbers.
  std::vector<CtaAxis> axes;
  std::int64_t ctas = 1;
  bool ctasAreKnown = true;
  std::int64_t cluster = 1;
  /// False where a plain count of CTAs is read as one cluster for want of anything better.
  bool clusterIsStated = true;
};

/// A number that a thread knows: ((base mod wrap) / divisor) mod modulus, where 0 means no modulus.
struct Variable {
  enum class Base : std::uint8_t { Thread, Cta, Counter };
  std::string_view name;
  Base base = Base::Thread;
  /// For a counter: how many loops lie around its own.
  std::uint32_t depth = 0;
  /// For a counter: its loop.
  std::uint32_t loop = 0;
  std::int64_t wrap = 0;
  std::int64_t divisor = 1;
  std::int64_t modulus = 0;
  /// Set if it is the whole value of a binding, or of an axis.
  std::optional<Binding> binding;
  bool isAxis = false;

  bool isSameForWarp() const { return base != Base::Thread || divisor % kLanesPerWarp == 0; }
  std::int64_t valueAt(std::int64_t baseValue) const {
    if (wrap != 0) baseValue %= wrap;
    if (divisor != 1) baseValue /= divisor;
    return modulus != 0 ? baseValue % modulus : baseValue;
  }
};

/// The bases that are the same for all threads of a CTA.
struct Place {
  std::int64_t cta = 0;
  /// Outermost first.
  std::span<const std::int64_t> counters;

  std::int64_t baseOf(const Variable& variable) const {
    return variable.base == Variable::Base::Cta ? cta : counters[variable.depth];
  }
};

/// Picks one of the lanes that take part in an election.
using Elector = std::function<std::uint32_t(LaneMask)>;

struct Condition {
  enum class Kind : std::uint8_t { Range, Modulo, Elect, All, Any, Not };
  Kind kind = Kind::All;
  Variable variable;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t modulus = 1;
  std::int64_t residue = 0;
  /// For a comparison of a thread id: the threads of a CTA that satisfy it.
  ThreadSet threads;
  /// Those with an election stand last, so that `All` elects among the lanes that are left.
  std::vector<Condition> members;
  bool elects = false;

  bool isComparison() const { return kind == Kind::Range || kind == Kind::Modulo; }
  bool holdsAt(std::int64_t baseValue) const;
  /// Those of `lanes`, in a warp numbered within its CTA, that satisfy the condition.
  LaneMask filter(Lanes lanes, const Place& place, const Elector& elect) const;
  void collectComparisons(std::vector<const Condition*>& into) const;
};

/// factor * (((variable + shift) / divisor) mod modulus).
struct Term {
  Variable variable;
  std::int64_t factor = 1;
  std::int64_t shift = 0;
  std::int64_t divisor = 1;
  std::int64_t modulus = 0;

  std::int64_t valueAt(std::int64_t baseValue) const;
};

struct Expression {
  std::int64_t constant = 0;
  std::vector<Term> terms;

  bool isSameForWarp() const;
};

enum class Op : std::uint8_t {
  If,
  Scope,
  Loop,
  Nop,
  Read,
  Write,
  Atomic,
  Collective,
  Sync,
  Arrive,
  WarpSync,
  ClusterArrive,
  ClusterWait,
  MbarrierInit,
  MbarrierInvalidate,
  MbarrierArrive,
  MbarrierExpect,
  MbarrierComplete,
  MbarrierWait,
  Copy,
  CopyCommit,
  CopyWait,
  CopyArrive,
  BulkCopy,
  BulkStore,
  BulkCommit,
  BulkWait,
  ProxyFence,
};

/// Statements stand in the order of the text. Those inside number N are N + 1 up to its `end`.
struct Statement {
  std::string_view id;
  Span span;
  Op op = Op::Nop;
  /// The `op` as written, or "if", "scope" or "loop".
  std::string_view word;
  std::optional<std::uint32_t> parent;
  /// Equal to `end` unless there is an `else` branch.
  std::uint32_t elseBegin = 0;
  std::uint32_t end = 0;
  /// The scope around the statement.
  Group scope = Group::Thread;
  /// What a `Scope` switches to, and who takes part in a `Collective`.
  Group group = Group::Thread;
  std::optional<Condition> condition;
  std::int64_t trips = 0;

  /// Indices into `Design::buffers`.
  std::uint32_t buffer = 0;
  std::uint32_t mbarrier = 0;
  Expression offset;
  /// Which barrier, or which of the mbarriers.
  Expression index;
  Expression parity;
  /// The rank in the cluster of the CTA that holds the mbarrier, if it is not the thread's own.
  std::optional<Expression> cta;
  std::uint32_t bytes = 0;
  /// Of threads, arrivals or pending groups.
  std::optional<std::uint64_t> count;
  LaneMask mask = kAllLanes;
  bool aligned = true;
  bool isVolatile = false;
  bool sameValue = false;
  bool ordersMemory = true;
};

/// Buffers follow each other in shared memory, each at a multiple of 16.
constexpr std::uint64_t alignedSize(std::uint64_t bytes) { return (bytes + 15) / 16 * 16; }

struct SharedBuffer {
  std::string_view id;
  Span span;
  std::uint32_t bytes = 0;
  bool holdsMbarriers = false;
};

/// A number, or a name that stands for an unknown one.
struct Extent {
  std::int64_t number = 1;
  std::string_view symbol;
};

struct Declaration {
  Span span;
  Binding binding = Binding::CtaThread;
  std::vector<std::string_view> names;
  /// Empty if the extent is to be derived.
  std::vector<Extent> extents;
  std::optional<std::vector<Extent>> preferred;
};

struct Design {
  std::string_view name;
  Launch launch;
  std::vector<Declaration> declarations;
  std::vector<SharedBuffer> buffers;
  std::vector<Statement> statements;

  bool elects() const;
};

}  // namespace causalcheck::gpu::scope
