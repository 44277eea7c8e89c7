#include <algorithm>
#include <map>

#include "input/mlir/aie/context.h"

// Later releases spell a FIFO out as pools, the endpoints that fill and drain them, and routes
// between endpoints. These are put together again: a route is a FIFO over DMAs, a pool between two
// cores is a FIFO in shared memory, and a pool between DMAs is a link. If anything has another
// shape, none of it is modelled.
namespace causalcheck::aie {
namespace {

struct PoolEndpoint;

struct DeclaredPool {
  Operation op;
  TileId tile;
  int depth = 0;
  const mlir::ShapedType* type = nullptr;
  /// In elements.
  std::vector<std::int64_t> offsets;
  std::vector<std::string_view> segmentNames;
  std::vector<PoolEndpoint*> fillers;
  std::vector<PoolEndpoint*> drainers;

  bool isLink() const;
  std::int64_t endOf(std::size_t segment) const {
    return segment + 1 < offsets.size() ? offsets[segment + 1] : *type->elements();
  }
};

struct PoolEndpoint {
  Operation op;
  OpKind kind;
  TileId tile;
  /// Null for the host, a PLIO port and a core's stream port.
  DeclaredPool* pool = nullptr;
  /// Set where it takes one segment of several.
  std::optional<std::size_t> segment;
  std::optional<FifoEnd> end;

  std::int64_t bytes() const {
    return pool->type
        ->bytesOf(segment ? pool->endOf(*segment) - pool->offsets[*segment]
                          : pool->type->elements())
        .value_or(0);
  }
};

bool DeclaredPool::isLink() const {
  const auto isDma = [](const PoolEndpoint* end) { return end->kind == OpKind::DmaEndpoint; };
  return std::ranges::all_of(fillers, isDma) && std::ranges::all_of(drainers, isDma);
}

/// Each step returns false for a shape that no FIFO has.
class PoolReader {
 public:
  explicit PoolReader(DeviceContext& context) : context_(context), file_(context.file) {}

  bool read(std::span<const Operation> ops) {
    const auto each = [&](OpKind first, OpKind last, auto step) {
      return std::ranges::all_of(ops, [&](const Operation& op) {
        const OpKind kind = file_.kindOf(op);
        return kind < first || kind > last || (this->*step)(op);
      });
    };
    return each(OpKind::Pool, OpKind::Pool, &PoolReader::readPool) &&
           each(OpKind::CoreEndpoint, OpKind::RouteEndpoint, &PoolReader::readEndpoint) &&
           each(OpKind::Route, OpKind::Route, &PoolReader::readRoute) &&
           std::ranges::all_of(pools_, [&](auto& entry) { return joinEnds(entry.second); }) &&
           std::ranges::all_of(endpoints_,
                               [](const auto& entry) { return entry.second.end.has_value(); });
  }

  void publishNames() {
    for (const auto& [name, endpoint] : endpoints_) {
      if (endpoint.kind == OpKind::CoreEndpoint)
        context_.coreEndpoints.emplace(name, *endpoint.end);
      const auto shim = shimEndOf(context_.design, endpoint.end->fifo);
      if (!shim || shim->second != endpoint.end) continue;
      const HostChannel channel{shim->first, shim->second, std::nullopt};
      context_.hostChannels.emplace(name, channel);
      context_.hostChannels.emplace(fifoNameOf(endpoint.op), channel);
    }
  }

 private:
  static std::string_view fifoNameOf(const Operation& op) {
    const Node* name = op.attribute("fifoName");
    return name != nullptr ? name->text() : declaredName(op);
  }

  bool readPool(const Operation& op) {
    DeclaredPool pool{.op = op,
                      .tile = context_.tile(op, op.operand(0)),
                      .depth = file_.integer(op, op.attribute("depth"), "a depth"),
                      .type = file_.shapedType(op.node().child(Kind::Opaque))};
    if (pool.type == nullptr || !pool.type->bytes() ||
        unknownAttribute(op, {"depth", "segments", "repeatCount", "disableSynchronization",
                              "fifoName", "initValues"})) {
      return false;
    }
    std::vector<std::int64_t> sizes;
    for (const Operation& segment : opsWithin(op)) {
      if (segment.attribute("produceLock") != nullptr) return false;
      pool.segmentNames.push_back(declaredName(segment));
      pool.offsets.push_back(file_.integer(segment, segment.attribute("offset"), "an offset"));
      sizes.push_back(file_.integer(segment, segment.attribute("size"), "a size"));
    }
    for (const Node* segment : mlir::descendants(op.attribute("segments"), Kind::Angles)) {
      pool.offsets.push_back(file_.integer(op, segment->find("offset"), "an offset"));
      sizes.push_back(file_.integer(op, segment->find("size"), "a size"));
    }
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      if (pool.offsets.front() != 0 || pool.offsets[index] + sizes[index] != pool.endOf(index))
        return false;
    }
    return pools_.emplace(declaredName(op), std::move(pool)).second;
  }

  bool readEndpoint(const Operation& op) {
    const auto [entry, isNew] = endpoints_.emplace(
        declaredName(op), PoolEndpoint{op, file_.kindOf(op), context_.tile(op, op.operand(0))});
    PoolEndpoint& endpoint = entry->second;
    if (unknownAttribute(op, {"segments", "channelIndex", "dimensions", "padValue", "fifoName"}))
      return false;
    if (!isNew || endpoint.kind == OpKind::RouteEndpoint) return isNew;
    const Node* name = op.token(Kind::Symbol, 1);
    const auto pool = name != nullptr ? pools_.find(name->text()) : pools_.end();
    if (pool == pools_.end()) return false;
    DeclaredPool& declared = *(endpoint.pool = &pool->second);
    (op.node().after("fills") != nullptr ? declared.fillers : declared.drainers)
        .push_back(&endpoint);
    return selectSegment(endpoint) &&
           (endpoint.kind == OpKind::CoreEndpoint || endpoint.tile == declared.tile);
  }

  static bool selectSegment(PoolEndpoint& endpoint) {
    const DeclaredPool& pool = *endpoint.pool;
    const Node* list = endpoint.op.attribute("segments");
    const auto names = mlir::descendants(list, Kind::Symbol);
    const auto numbers = mlir::descendants(list, Kind::Number);
    const std::size_t count = names.size() + numbers.size();
    if (pool.offsets.size() <= 1 || count == pool.offsets.size()) return true;
    if (count != 1) return false;
    endpoint.segment = names.empty() ? numbers.front()->integer().value_or(-1)
                                     : std::ranges::find(pool.segmentNames, names.front()->text()) -
                                           pool.segmentNames.begin();
    return endpoint.segment < (names.empty() ? pool.offsets.size() : pool.segmentNames.size());
  }

  Fifo fifoOver(const Operation& op, const DeclaredPool& pool) const {
    const auto initial =
        std::ranges::count_if(mlir::descendants(pool.op.attribute("initValues"), Kind::Opaque),
                              [](const Node* value) { return value->text().starts_with("dense"); });
    return {.name = std::string(fifoNameOf(op)),
            .span = file_.spanOf(op),
            .depth = pool.depth,
            .objectBytes = *pool.type->bytes(),
            .elementBits = pool.type->elementBits,
            .initialObjects = static_cast<int>(initial),
            .synchronised = !pool.op.flag("disableSynchronization")};
  }

  Fifo::End endOf(const PoolEndpoint& endpoint, Fifo& fifo) const {
    Fifo::End end{
        .tile = endpoint.tile,
        .depth = endpoint.pool != nullptr ? endpoint.pool->depth : 0,
        .channel = file_.optionalInteger(endpoint.op, endpoint.op.attribute("channelIndex"))};
    for (const Node* word : endpoint.op.tokens(Kind::Word)) {
      if (word->text() == "Core")
        end.streamPort = std::exchange(end.channel, std::nullopt).value_or(0);
      if (word->text() == "PLIO") fifo.plio = true;
    }
    return end;
  }

  bool readRoute(const Operation& op) {
    std::vector<PoolEndpoint*> ends;
    for (const Node* name : op.tokens(Kind::Symbol)) {
      const auto found = endpoints_.find(name->text());
      if (found == endpoints_.end() || found->second.end ||
          found->second.kind == OpKind::CoreEndpoint)
        return false;
      ends.push_back(&found->second);
      found->second.end = {FifoId(context_.design.fifos.size()),
                           ends.size() == 1 ? FifoPort::Produce : FifoPort::Consume};
    }
    // A link's pool may be larger than the objects that pass through, so other pools say more.
    auto sized =
        std::ranges::find_if(ends, [](auto* end) { return end->pool && !end->pool->isLink(); });
    if (sized == ends.end())
      sized = std::ranges::find_if(ends, [](auto* end) { return end->pool != nullptr; });
    if (ends.size() < 2 || sized == ends.end() || unknownAttribute(op, {})) return false;

    const DeclaredPool* source = ends.front()->pool;
    Fifo fifo = fifoOver(ends.front()->op, source != nullptr ? *source : *(*sized)->pool);
    fifo.objectBytes = (*sized)->bytes();
    fifo.viaDma = true;
    if (source != nullptr)
      fifo.repeatCount = file_.optionalInteger(op, source->op.attribute("repeatCount"));
    fifo.producer = endOf(*ends.front(), fifo);
    for (const PoolEndpoint* end : ends) {
      if (end != ends.front()) fifo.consumers.push_back(endOf(*end, fifo));
      if (end->pool == nullptr) continue;
      const bool agrees = end->pool->op.flag("disableSynchronization") != fifo.synchronised &&
                          (end == ends.front() || end->pool->isLink() ||
                           (end->pool->op.attribute("initValues") == nullptr &&
                            end->pool->op.attribute("repeatCount") == nullptr));
      if (!agrees || (!end->pool->isLink() && end->bytes() != fifo.objectBytes)) return false;
    }
    context_.design.fifos.add(std::move(fifo));
    return true;
  }

  bool joinEnds(DeclaredPool& pool) {
    // The objects of a shim's pool are the host's.
    if (isShim(context_.design.tiles[pool.tile].kind))
      return pool.fillers.size() + pool.drainers.size() == 1;
    if (pool.fillers.empty() || pool.drainers.empty()) return false;
    if (pool.isLink()) return addLink(pool);
    if (pool.fillers.size() + pool.drainers.size() != 2 || pool.offsets.size() > 1) return false;
    PoolEndpoint& filler = *pool.fillers.front();
    PoolEndpoint& drainer = *pool.drainers.front();
    if (filler.kind == OpKind::CoreEndpoint && drainer.kind == OpKind::CoreEndpoint) {
      if (pool.op.attribute("repeatCount") != nullptr) return false;
      Fifo fifo = fifoOver(pool.op, pool);
      // Initial values fill the producer's share of the pool.
      if (fifo.initialObjects > 0) fifo.depth = std::min(fifo.initialObjects, pool.depth);
      fifo.producer.tile = filler.tile;
      fifo.consumers.push_back({.tile = drainer.tile, .depth = pool.depth});
      fifo.memoryTile = pool.tile;
      const FifoId id = context_.design.fifos.add(std::move(fifo));
      filler.end = {id, FifoPort::Produce};
      drainer.end = {id, FifoPort::Consume};
      return true;
    }
    PoolEndpoint& core = filler.kind == OpKind::CoreEndpoint ? filler : drainer;
    core.end = (&core == &filler ? drainer : filler).end;
    return core.tile == pool.tile && core.end &&
           (core.end->port == FifoPort::Produce) == (&core == &filler);
  }

  bool addLink(const DeclaredPool& pool) {
    FifoLink link{.span = file_.spanOf(pool.op)};
    const auto collect = [&](std::vector<PoolEndpoint*> side, FifoPort port,
                             std::vector<FifoId>& fifos, std::vector<std::int64_t>& offsets) {
      std::ranges::sort(side, {}, &PoolEndpoint::segment);
      for (const PoolEndpoint* end : side) {
        const auto expected = side.size() > 1 ? std::optional(fifos.size()) : std::nullopt;
        if (!end->end || end->end->port != port || end->segment != expected) return false;
        fifos.push_back(end->end->fifo);
      }
      if (side.size() > 1) offsets = pool.offsets;
      return side.size() == 1 || side.size() == offsets.size();
    };
    if (!collect(pool.fillers, FifoPort::Consume, link.inputs, link.inputOffsets) ||
        !collect(pool.drainers, FifoPort::Produce, link.outputs, link.outputOffsets)) {
      return false;
    }
    std::int64_t largest = 0;
    for (const auto* side : {&link.inputs, &link.outputs}) {
      for (const FifoId id : *side)
        largest = std::max(largest, context_.design.fifos[id].objectBytes);
    }
    const bool isPlain =
        pool.offsets.size() <= 1 || (link.inputs.size() > 1) != (link.outputs.size() > 1);
    context_.design.links.push_back(std::move(link));
    return isPlain && largest == pool.type->bytes();
  }

  DeviceContext& context_;
  FileContext& file_;
  std::map<std::string_view, DeclaredPool> pools_;
  std::map<std::string_view, PoolEndpoint> endpoints_;
};

}  // namespace

void readPools(DeviceContext& context, std::span<const Operation> ops) {
  Design& design = context.design;
  const std::size_t fifosBefore = design.fifos.size();
  const std::size_t linksBefore = design.links.size();
  if (!ops.empty()) design.laterRelease = true;
  PoolReader reader(context);
  if (reader.read(ops)) return reader.publishNames();
  design.fifos.resize(fifosBefore);
  design.links.resize(linksBefore);
  design.unmodelled.push_back(
      {context.file.spanOf(ops.front()),
       "a set of pools and endpoints that no objectFIFOs and links would give"});
}

}  // namespace causalcheck::aie
