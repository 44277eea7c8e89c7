// Places boxes on the tiles of an array. Tiles in use grow around their boxes; the rest stay small.

const TILE_MARGIN = { width: 8 * GRID, height: 7 * GRID };
const EMPTY_TILE = { width: 6 * GRID, height: 4 * GRID };
const GAP_COLUMN_WIDTH = 3 * GRID;
/** An array of up to this many columns is drawn whole. */
const MOST_COLUMNS_SHOWN = 4;

/** Where each length starts if they are laid end to end. */
function startsOf(lengths) {
  let next = 0;
  return lengths.map((length) => (next += length) - length);
}

/** The columns to draw: those in use and their neighbours. Null stands for a run left out. */
function tileColumnsOf(picture, used) {
  const total = Math.max(picture.tileColumns ?? 0, used.at(-1) + 1);
  const near =
    total <= MOST_COLUMNS_SHOWN
      ? [...Array(total).keys()]
      : used.flatMap((column) => {
          return [column - 1, column, column + 1].filter((each) => each >= 0 && each < total);
        });
  const columns = ascending(near).flatMap((column, at, all) => {
    return column > (all[at - 1] ?? -1) + 1 ? [null, column] : [column];
  });
  return columns.at(-1) < total - 1 ? [...columns, null] : columns;
}

/** The rows of a tile, from the top. A box sits on the side towards which its edges leave. */
function tileRowsOf(members, edges, perRow) {
  if (members.length <= perRow) return [members];
  const neighboursOf = (box) =>
    edges.flatMap(({ source, target }) => (source === box ? target : target === box ? source : []));
  const pullOn = (box) =>
    Math.sign(sum(neighboursOf(box).map((other) => Math.sign(box.row - other.row))));
  const pulls = new Map(members.map((box) => [box, 2 * pullOn(box)]));
  // Of the others, those tied to a box at the bottom stay near it, and likewise at the top.
  const levelOf = (box) =>
    pulls.get(box) || Math.sign(sum(neighboursOf(box).map((other) => pulls.get(other) ?? 0)));
  const levels = groupBy(members, levelOf);
  return ascending(levels.keys()).flatMap((level) => {
    const boxes = levels.get(level);
    const length = Math.ceil(boxes.length / Math.ceil(boxes.length / perRow));
    return [...groupBy(boxes, (box) => Math.floor(boxes.indexOf(box) / length)).values()];
  });
}

/** Gives each row its `top`, `width`, `height` and the `gap` between its boxes. */
function measureTile(members, edges, perRow) {
  const inner = edges.filter(
    ({ source, target }) => members.includes(source) && members.includes(target),
  );
  const rowGap = gapFor(inner, "height", 0);
  let top = 0;
  const rows = tileRowsOf(members, edges, perRow).map((boxes) => {
    const gap = roundUp(gapFor(edgesAt(boxes, inner), "width", 0), 2 * GRID);
    const width = sum(boxes.map((box) => box.width + gap)) - gap;
    const row = { boxes, gap, width, top, height: largest(boxes.map((box) => box.height)) };
    top += row.height + rowGap;
    return row;
  });
  return { rows, width: largest(rows.map((row) => row.width)), height: top - rowGap };
}

function placeTileRow({ boxes, gap, width, centre }) {
  const starts = startsOf(boxes.map((box) => box.width + gap));
  for (const [index, box] of boxes.entries()) box.x = centre - width / 2 + starts[index];
}

/** Swaps boxes within their rows wherever that makes the edges shorter. */
function untangle(rows, edges) {
  const middleOf = (box) => box.x + box.width / 2;
  const length = () =>
    sum(edges.map(({ source, target }) => (middleOf(source) - middleOf(target)) ** 2));
  const swap = (row, a, b) => {
    [row.boxes[a], row.boxes[b]] = [row.boxes[b], row.boxes[a]];
    placeTileRow(row);
  };
  for (const row of [...rows, ...rows]) {
    for (let a = 0; a < row.boxes.length; a++) {
      for (let b = 0; b < a; b++) {
        const before = length();
        swap(row, a, b);
        if (length() >= before) swap(row, a, b);
      }
    }
  }
}

function drawTile(name, { x, y, width, height }, isUsed) {
  return svg(
    "g",
    { class: isUsed ? "tile" : "tile empty" },
    svg("rect", { x: x + 4, y: y + 4, width: width - 8, height: height - 8, rx: 8 }),
    svg("text", { x: x + 13, y: y + 20 }, name),
  );
}

function layOutTiles(picture, boxes, edges) {
  const nameOf = (column, row) => `(${column}, ${row})`;
  const used = ascending(boxes.map((box) => box.column));
  const columns = tileColumnsOf(picture, used);
  const rowNames = picture.tileRows ?? [];
  const usedRows = boxes.map((box) => box.row);
  const nearRows = [...rowNames.keys()].slice(0, largest(usedRows) + 2);
  const rows = ascending([...nearRows, ...usedRows]).reverse();
  const perRow = used.length > 3 ? 1 : 2;
  const tiles = new Map();
  for (const [name, members] of groupBy(boxes, (box) => nameOf(box.column, box.row))) {
    tiles.set(name, measureTile(members, edges, perRow));
  }
  const need = (column, row, side) => {
    const tile = tiles.get(nameOf(column, row));
    return tile ? tile[side] + TILE_MARGIN[side] : EMPTY_TILE[side];
  };
  const widths = columns.map((column) =>
    column === null ? GAP_COLUMN_WIDTH : largest(rows.map((row) => need(column, row, "width"))),
  );
  const heights = rows.map((row) => largest(columns.map((column) => need(column, row, "height"))));
  const [lefts, tops] = [startsOf(widths), startsOf(heights)];

  const [backdrop, captions] = [[], []];
  for (const [down, row] of rows.entries()) {
    const [y, height] = [tops[down], heights[down]];
    const axis = (x, text) => svg("text", { class: "axis", x, y: y + height / 2 }, text);
    backdrop.push(axis(-2 * GRID, rowNames[row]));
    for (const [across, column] of columns.entries()) {
      const [x, width, name] = [lefts[across], widths[across], nameOf(column, row)];
      const tile = tiles.get(name);
      backdrop.push(
        column === null ? axis(x + width / 2, "…") : drawTile(name, { x, y, width, height }, tile),
      );
      if (tile) captions.push({ x: x + GRID, y: y + GRID, width: 4 * GRID, height: 1.5 * GRID });
      for (const line of tile?.rows ?? []) {
        placeTileRow(Object.assign(line, { centre: x + width / 2 }));
        const top = y + snapped((height - tile.height) / 2) + line.top;
        for (const box of line.boxes) box.y = top + (line.height - box.height) / 2;
      }
    }
  }
  untangle(
    [...tiles.values()].flatMap((tile) => tile.rows),
    edges,
  );
  const frames = [{ x: -4 * GRID, y: 0, width: sum(widths) + 4 * GRID, height: sum(heights) }];
  if (nearRows.length < rowNames.length) {
    backdrop.push(svg("text", { class: "axis", x: sum(widths) / 2, y: -6 }, "…"));
  }
  return { backdrop, frames, captions };
}
