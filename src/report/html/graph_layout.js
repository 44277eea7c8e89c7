// Places a directed graph in layers from the top, with few crossings and straight chains.

const ORDERING_SWEEPS = 8;

/** Marks the edges that close a cycle, and returns the boxes so that all others point forwards. */
function forwardOrder(boxes, edges) {
  const leaving = groupBy(edges, (edge) => edge.source);
  const [onPath, seen, finished] = [new Set(), new Set(), []];
  const visit = (box) => {
    seen.add(box);
    onPath.add(box);
    for (const edge of (leaving.get(box) ?? []).reverse()) {
      edge.isBack = onPath.has(edge.target);
      if (!seen.has(edge.target)) visit(edge.target);
    }
    onPath.delete(box);
    finished.push(box);
  };
  for (const box of boxes) if (!seen.has(box)) visit(box);
  return finished.reverse();
}

/** A slot for each box, and one that keeps a way free wherever an edge passes a layer. */
function layersOf(boxes, edges) {
  const order = forwardOrder(boxes, edges);
  const forward = edges.filter((edge) => !edge.isBack);
  const leaving = groupBy(forward, (edge) => edge.source);
  const slotFor = (box, rank) => ({ box, rank, width: box?.width ?? 0, above: [], below: [] });
  const slotOf = new Map(order.map((box) => [box, slotFor(box, 0)]));
  for (const [box, slot] of slotOf) {
    for (const edge of leaving.get(box) ?? []) {
      const next = slotOf.get(edge.target);
      next.rank = Math.max(next.rank, slot.rank + 1);
    }
  }
  const slots = [...slotOf.values()];
  for (const edge of forward) {
    const last = slotOf.get(edge.target);
    for (let slot = slotOf.get(edge.source), next; slot !== last; slot = next) {
      next = slot.rank + 1 === last.rank ? last : slotFor(null, slot.rank + 1);
      if (next !== last) slots.push(next);
      slot.below.push(next);
      next.above.push(slot);
    }
  }
  const byRank = groupBy(slots, (slot) => slot.rank);
  return ascending(byRank.keys()).map((rank) => byRank.get(rank));
}

/** Puts the slots as near to their wishes as their order allows: pool adjacent violators. */
function packLayer(layer) {
  const pools = [];
  let offset = 0;
  for (const slot of layer) {
    slot.offset = offset + slot.width / 2;
    offset += slot.width + BOX_GAP;
    let pool = { total: slot.wish - slot.offset, slots: [slot] };
    const mean = ({ total, slots }) => total / slots.length;
    while (pools.length > 0 && mean(pools.at(-1)) > mean(pool)) {
      const before = pools.pop();
      pool = { total: before.total + pool.total, slots: before.slots.concat(pool.slots) };
    }
    pools.push(pool);
  }
  for (const { total, slots } of pools) {
    for (const slot of slots) slot.centre = snapped(total / slots.length) + slot.offset;
  }
}

/** Moves each slot towards its neighbours in the layer before, going down and up in turn. */
function arrangeLayers(layers) {
  for (let sweep = 0; sweep <= ORDERING_SWEEPS; sweep++) {
    const downwards = sweep % 2 === 0;
    for (const layer of downwards ? layers : [...layers].reverse()) {
      for (const slot of layer) {
        const centres = (downwards ? slot.above : slot.below).map((other) => other.centre);
        slot.wish = centres.length ? sum(centres) / centres.length : (slot.centre ?? 0);
      }
      packLayer(layer.sort((a, b) => a.wish - b.wish));
    }
  }
}

function layOutGraph(picture, boxes, edges) {
  const layers = layersOf(boxes, edges);
  arrangeLayers(layers);
  let top = 0;
  for (const layer of layers) {
    const members = layer.filter((slot) => slot.box);
    const height = largest(members.map((slot) => slot.box.height));
    for (const { box, centre } of members) {
      Object.assign(box, { x: centre - box.width / 2, y: top + (height - box.height) / 2 });
    }
    const leaving = edges.filter((edge) => members.some((slot) => slot.box === edge.source));
    const tracks = Math.min(Math.ceil(leaving.length / 3), 8) * GRID;
    top += height + gapFor(leaving, "height", 3 * GRID + tracks);
  }
  for (const edge of edges) {
    edge.leave = edge.isBack ? [0, 9, 1, 9] : [5, 0, 5, 30];
    edge.enter = edge.isBack ? [0, 9, 1, 9] : [5, 30, 5, 0];
  }
  return { backdrop: [], frames: [], captions: [] };
}
