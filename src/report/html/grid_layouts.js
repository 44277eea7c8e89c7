// The layouts in which each node has a column and a row: lanes and tile arrays.
// A layout places the boxes, and returns what lies behind them: `backdrop` is drawn, `frames` is
// the room that it takes, and edges keep away from `captions`.

const LANE_HEADING = 5 * GRID;
const TILE_PADDING = 2 * GRID;
const TILE_HEADING = 3 * GRID;
const EMPTY_TILE = { width: 6 * GRID, height: 4 * GRID };
/** An array of up to this many columns is drawn whole. */
const MOST_COLUMNS_SHOWN = 5;

/** Where each length starts if they are laid end to end. */
function startsOf(lengths) {
  let next = 0;
  return lengths.map((length) => (next += length) - length);
}

/** Puts each box on a row; boxes that ask for the same place in a lane follow each other. */
function laneRowsOf(boxes) {
  const byRow = groupBy(boxes, (box) => box.row);
  return ascending(byRow.keys()).flatMap((row) => {
    const stacks = [...groupBy(byRow.get(row), (box) => box.column).values()];
    const depth = largest(stacks.map((stack) => stack.length));
    return Array.from({ length: depth }, (_, at) => stacks.flatMap((stack) => stack[at] ?? []));
  });
}

function layOutLanes(picture, boxes, edges) {
  const byLane = groupBy(boxes, (box) => box.column);
  let left = 0;
  const lanes = ascending(byLane.keys()).map((column) => {
    const lines = wrapped(picture.lanes?.[column], "heading", 26, 2);
    const members = byLane.get(column);
    const inner = largest(members.map((box) => box.width), Math.max(widthOf(lines), 100));
    const width = roundUp(inner, 2 * GRID) + 8 * GRID;
    for (const box of members) box.x = left + (width - box.width) / 2;
    return { x: (left += width + GRID) - width - GRID, y: 0, width, lines };
  });

  let [top, bottom] = [LANE_HEADING + GRID, 0];
  for (const row of laneRowsOf(boxes)) {
    const height = largest(row.map((box) => box.height));
    for (const box of row) box.y = top + (height - box.height) / 2;
    const touching = edges.filter((edge) => row.includes(edge.source) || row.includes(edge.target));
    bottom = top + height;
    top = bottom + gapFor(touching, "height", 0);
  }

  const frames = lanes.map((lane) => ({ ...lane, height: bottom + 3 * GRID }));
  const captions = lanes.map((lane) => ({ ...lane, height: LANE_HEADING - GRID }));
  const backdrop = frames.map(({ x, width, height, lines }, index) => [
    svg("rect", { class: "lane", x, y: 0, width, height, rx: 10 }),
    svg("path", { class: "lifeline", d: `M${x + width / 2} ${LANE_HEADING - GRID}V${height}` }),
    drawLines(lines, captions[index]),
  ]);
  return { backdrop, frames, captions };
}

/** The columns to draw: those in use and their neighbours. Null stands for a run left out. */
function tileColumnsOf(picture, used) {
  const total = Math.max(picture.tileColumns ?? 0, used.at(-1) + 1);
  const near = total <= MOST_COLUMNS_SHOWN ? [...Array(total).keys()] : used.flatMap((column) => {
    return [column - 1, column, column + 1].filter((each) => each >= 0 && each < total);
  });
  const columns = ascending(near).flatMap((column, at, all) => {
    return column > (all[at - 1] ?? -1) + 1 ? [null, column] : [column];
  });
  return columns.at(-1) < total - 1 ? [...columns, null] : columns;
}

/** Places the boxes of one tile in rows, relative to its corner, and returns the tile's size. */
function arrangeTile(members, edges, perRow) {
  const inner = edges.filter((edge) => members.includes(edge.source) && members.includes(edge.target));
  const hub = members.find((box) => inner.filter((edge) => {
    return edge.source === box || edge.target === box;
  }).length > 2);
  const others = members.filter((box) => box !== hub);
  const rows = [...groupBy(others, (box) => Math.floor(others.indexOf(box) / perRow)).values()];
  if (hub) rows.push([hub]);

  const gapIn = (row) => {
    const between = inner.filter((edge) => row.includes(edge.source) && row.includes(edge.target));
    return roundUp(gapFor(between, "width", 0), 2 * GRID);
  };
  const widths = rows.map((row) => sum(row.map((box) => box.width + gapIn(row))) - gapIn(row));
  const rowGap = gapFor(inner, "height", 0);
  let top = 0;
  for (const [index, row] of rows.entries()) {
    const height = largest(row.map((box) => box.height));
    const starts = startsOf(row.map((box) => box.width + gapIn(row)));
    for (const [at, box] of row.entries()) {
      box.x = (largest(widths) - widths[index]) / 2 + starts[at];
      box.y = top + (height - box.height) / 2;
    }
    top += height + rowGap;
  }
  return { members, width: largest(widths), height: top - rowGap };
}

function layOutTiles(picture, boxes, edges) {
  const used = ascending(boxes.map((box) => box.column));
  const columns = tileColumnsOf(picture, used);
  const rowNames = picture.tileRows ?? [];
  const rows = ascending([...rowNames.keys(), ...boxes.map((box) => box.row)]).reverse();
  const tiles = new Map();
  for (const [key, members] of groupBy(boxes, (box) => `${box.column}, ${box.row}`)) {
    tiles.set(key, arrangeTile(members, edges, used.length > 2 ? 1 : used.length > 1 ? 2 : 3));
  }
  const need = (column, row, side, padding) => (tiles.get(`${column}, ${row}`)?.[side] ?? -padding) + padding;
  const widths = columns.map((column) => column === null ? 3 * GRID :
    largest(rows.map((row) => need(column, row, "width", 4 * TILE_PADDING)), EMPTY_TILE.width));
  const heights = rows.map((row) => largest(
    columns.map((column) => need(column, row, "height", TILE_HEADING + 2 * TILE_PADDING)),
    EMPTY_TILE.height));
  const [lefts, tops] = [startsOf(widths), startsOf(heights)];

  const [backdrop, captions] = [[], []];
  const frames = [{ x: -4 * GRID, y: 0, width: sum(widths) + 4 * GRID, height: sum(heights) }];
  for (const [down, row] of rows.entries()) {
    const [y, height] = [tops[down], heights[down]];
    backdrop.push(svg("text", { class: "axis", x: -20, y: y + height / 2 }, rowNames[row]));
    for (const [across, column] of columns.entries()) {
      const [x, width] = [lefts[across], widths[across]];
      if (column === null) {
        backdrop.push(svg("text", { class: "axis", x: x + width / 2, y: y + height / 2 }, "…"));
        continue;
      }
      const tile = tiles.get(`${column}, ${row}`);
      const frame = { x: x + 4, y: y + 4, width: width - 8, height: height - 8, rx: 8 };
      backdrop.push(svg("g", { class: tile ? "tile" : "tile empty" }, svg("rect", frame),
        svg("text", { x: x + 11, y: y + 20 }, `(${column}, ${row})`)));
      if (!tile) continue;
      captions.push({ x: x + 8, y: y + 10, width: 40, height: 12 });
      for (const box of tile.members) {
        box.x += x + (width - tile.width) / 2;
        box.y += y + snapped((height - tile.height) / 2);
      }
    }
  }
  return { backdrop, frames, captions };
}
