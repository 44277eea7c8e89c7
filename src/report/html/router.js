// Routes edges at right angles around the boxes, by A* on the grid, and places their labels.

const [RIGHT, DOWN, LEFT, UP] = [0, 1, 2, 3];
const opposite = (direction) => (direction + 2) % 4;
/** In steps along the grid. */
const COSTS = {
  bend: 4,
  crossing: 4,
  sharing: 14,
  beside: 0.5,
  text: 12,
  offCentre: 1.2,
  port: 40,
};

/** The ends of a route, and the points where it turns. */
function cornersOf(points) {
  return points.filter((point, at) => {
    const [before, after] = [points[at - 1], points[at + 1]];
    return !before || !after || (before.x !== after.x && before.y !== after.y);
  });
}

class MinHeap {
  items = [];

  push(item) {
    let at = this.items.length;
    for (let up; at > 0 && this.items[(up = (at - 1) >> 1)].key > item.key; at = up) {
      this.items[at] = this.items[up];
    }
    this.items[at] = item;
  }

  pop() {
    const { items } = this;
    const [first, last] = [items[0], items.pop()];
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (items[child + 1]?.key < items[child].key) child++;
      if (items[child].key >= last.key) break;
      items[at] = items[child];
    }
    if (at < items.length) items[at] = last;
    return first;
  }
}

/** Boxes must be four cells apart: each keeps one cell clear, and a port begins on the next. */
class Router {
  constructor(boxes, captions) {
    this.area = boundsOf(boxes, 8 * GRID);
    this.columns = this.area.width / GRID + 1;
    const cells = this.columns * (this.area.height / GRID + 1);
    this.strides = [1, this.columns, -1, -this.columns];
    this.blocked = new Uint8Array(cells).fill(1);
    this.underText = new Uint8Array(cells);
    /** The cells that earlier edges pass, horizontally and vertically. */
    this.used = [new Uint8Array(cells), new Uint8Array(cells)];
    this.usedPorts = new Set();
    this.occupied = [...boxes];
    for (const cell of this.cellsIn(this.area, -GRID)) this.blocked[cell] = 0;
    for (const box of boxes) for (const cell of this.cellsIn(box, GRID)) this.blocked[cell] = 1;
    for (const caption of captions) this.keepClear(caption);
  }

  cellAt(x, y) {
    return ((y - this.area.y) / GRID) * this.columns + (x - this.area.x) / GRID;
  }

  pointOf(cell) {
    return {
      x: this.area.x + (cell % this.columns) * GRID,
      y: this.area.y + Math.floor(cell / this.columns) * GRID,
    };
  }

  cellsIn({ x, y, width, height }, margin) {
    const cells = [];
    const right = Math.min(x + width + margin, this.area.x + this.area.width);
    const bottom = Math.min(y + height + margin, this.area.y + this.area.height);
    for (let row = roundUp(Math.max(y - margin, this.area.y), GRID); row <= bottom; row += GRID) {
      for (let at = roundUp(Math.max(x - margin, this.area.x), GRID); at <= right; at += GRID) {
        cells.push(this.cellAt(at, row));
      }
    }
    return cells;
  }

  keepClear(rectangle) {
    this.occupied.push(rectangle);
    for (const cell of this.cellsIn(rectangle, 4)) this.underText[cell] = 1;
  }

  /** The places on the border where an edge may end. `sideCosts` is indexed by direction. */
  portsOf(box, sideCosts) {
    const centre = this.cellAt(box.x + box.width / 2, box.y + box.height / 2);
    const half = [box.width / 2 / GRID, box.height / 2 / GRID];
    const ports = [];
    for (const [side, outwards] of this.strides.entries()) {
      const across = 1 - (side % 2);
      for (let offset = 1 - half[across]; offset < half[across]; offset++) {
        const border = centre + outwards * half[side % 2] + this.strides[across] * offset;
        const cell = border + 2 * outwards;
        if (this.blocked[cell]) continue;
        const isCrowded = [-1, 1].some((by) =>
          this.usedPorts.has(border + by * this.strides[across]),
        );
        // The step number sits on the top left corner.
        const isOnNumber = box.step !== undefined && side >= LEFT && offset === 1 - half[across];
        const cost =
          sideCosts[side] +
          COSTS.offCentre * Math.abs(offset) +
          (isCrowded ? COSTS.bend : 0) +
          (isOnNumber ? COSTS.text : 0) +
          (this.usedPorts.has(border) ? COSTS.port : 0);
        ports.push({ side, border, cell, cost: cost + this.costOfEntering(cell, side) });
      }
    }
    return ports;
  }

  costOfEntering(cell, direction) {
    const [along, across] = [this.used[direction % 2], this.used[1 - (direction % 2)]];
    const sideways = this.strides[1 - (direction % 2)];
    return (
      1 +
      along[cell] * COSTS.sharing +
      across[cell] * COSTS.crossing +
      this.underText[cell] * COSTS.text +
      (along[cell - sideways] + along[cell + sideways]) * COSTS.beside
    );
  }

  /** The cheapest way from a port in `starts` to one in `goals`, which lie around `target`. */
  search(starts, goals, target) {
    const goalAt = new Map(goals.map((port) => [port.cell, port]));
    const settled = new Uint8Array(4 * this.blocked.length);
    const open = new MinHeap();
    const gap = (at, from, size) => Math.max(from - at, at - from - size, 2 * GRID) / GRID - 2;
    const reach = (cell, direction, cost, previous) => {
      const { x, y } = this.pointOf(cell);
      const key = cost + gap(x, target.x, target.width) + gap(y, target.y, target.height);
      open.push({ key, cell, direction, cost, previous });
    };
    for (const port of starts) reach(port.cell, port.side, port.cost, { cell: port.border });
    for (;;) {
      const state = open.pop();
      if (state.isEnd) return state;
      const { cell, direction, cost } = state;
      if (settled[4 * cell + direction]) continue;
      settled[4 * cell + direction] = 1;
      const goal = goalAt.get(cell);
      if (goal && goal.side !== direction) {
        const key = cost + goal.cost + (direction === opposite(goal.side) ? 0 : COSTS.bend);
        open.push({ key, cell: goal.border, previous: state, isEnd: true });
      }
      for (const [turn, stride] of this.strides.entries()) {
        const next = cell + stride;
        if (turn === opposite(direction) || this.blocked[next]) continue;
        if (settled[4 * next + turn]) continue;
        const bend = turn === direction ? 0 : COSTS.bend;
        reach(next, turn, cost + bend + this.costOfEntering(next, turn), state);
      }
    }
  }

  /** Gives `edge` its `points`, and its tag a position. `leave` and `enter` are costs of sides. */
  route(edge) {
    const isLoop = edge.source === edge.target;
    const starts = this.portsOf(
      edge.source,
      isLoop ? [0, 99, 99, 99] : (edge.leave ?? [0, 0, 0, 0]),
    );
    const goals = this.portsOf(
      edge.target,
      isLoop ? [99, 99, 99, 0] : (edge.enter ?? [0, 0, 0, 0]),
    );
    const cells = [];
    for (let state = this.search(starts, goals, edge.target); state; state = state.previous) {
      cells.push(state.cell);
    }
    cells.reverse();
    edge.points = cells.map((cell) => this.pointOf(cell));
    if (edge.tag) this.placeTag(edge.tag, edge.points);
    this.usedPorts.add(cells[0]).add(cells.at(-1));
    for (let at = 1; at < cells.length; at++) {
      const axis = edge.points[at].y === edge.points[at - 1].y ? 0 : 1;
      this.used[axis][cells[at]] = this.used[axis][cells[at - 1]] = 1;
    }
  }

  /** On the line near its middle, or beside it where that would hide something. */
  placeTag(tag, points) {
    const { width, height } = tag;
    const ends = [points[0], points.at(-1)].map((end) => squareAround(end, 12));
    const bends = cornersOf(points)
      .slice(1, -1)
      .map((bend) => squareAround(bend, 16));
    const [aside, above] = [width / 2 + 6, height / 2 + 5];
    let best = { cost: Infinity };
    for (const [index, point] of points.slice(1, -1).entries()) {
      for (const [dx, dy] of [
        [0, 0],
        [aside, 0],
        [0, -above],
        [-aside, 0],
        [0, above],
      ]) {
        const place = { x: point.x + dx - width / 2, y: point.y + dy - height / 2, width, height };
        let cost = Math.abs(2 * index + 3 - points.length) / 2 + (dx || dy ? 12 : 0);
        if (cost >= best.cost) continue;
        cost += sum([...this.occupied, ...ends].map((other) => overlapOf(place, other, 5))) / 4;
        cost += sum(bends.map((bend) => overlapOf(place, bend))) / 16;
        cost += 6 * sum(this.cellsIn(place, 3).map((at) => this.used[0][at] + this.used[1][at]));
        if (cost < best.cost) best = { cost, place };
      }
    }
    this.keepClear(Object.assign(tag, best.place));
  }
}
