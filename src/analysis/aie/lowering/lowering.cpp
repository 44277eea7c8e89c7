#include "causalcheck/analysis/aie/lowering.h"

#include <algorithm>

#include "analysis/aie/lowering/pools.h"

namespace causalcheck::aie {

Design lowerFifos(Design design) {
  if (!design.lowered && !design.fifos.empty()) {
    checkFifos(design);
    const PoolPlan plan = planPools(design);
    connectPools(design, plan);
    rewritePrograms(design, plan);
  }
  design.lowered = true;
  return design;
}

bool dependsOnRelease(const Design& lowered) {
  return std::ranges::any_of(lowered.fifos, [&](const Fifo& fifo) {
    const std::optional<int> listed = fifo.consumers.front().depth;
    return fifo.iterationCount || (!fifo.usesDma && listed > fifo.depth) ||
           (lowered.laterRelease && fifo.usesDma && listed && !fifo.producer.depth &&
            fifo.poolDepths.front() > fifo.depth);
  });
}

std::vector<FifoId> fifosDependingOnPlacement(const Design& design) {
  const IdVector<FifoId, bool> linked = linkedFifos(design);
  std::vector<FifoId> open;
  for (const FifoId id : design.fifos.ids()) {
    const Fifo& fifo = design.fifos[id];
    const TileId from = fifo.producer.tile;
    const TileId to = fifo.consumers.front().tile;
    if (from != to && !(design.tiles[from].placed && design.tiles[to].placed) &&
        couldShareMemory(design, fifo, linked[id])) {
      open.push_back(id);
    }
  }
  return open;
}

}  // namespace causalcheck::aie
