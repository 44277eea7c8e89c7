// Places boxes in lanes that run downwards: queues, warps, or before and after.

const LANE_HEADING = 5 * GRID;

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
    const inner = largest(
      members.map((box) => box.width),
      Math.max(widthOf(lines), 100),
    );
    const width = roundUp(inner, 2 * GRID) + 8 * GRID;
    for (const box of members) box.x = left + (width - box.width) / 2;
    return { x: (left += width + GRID) - width - GRID, y: 0, width, lines };
  });

  let [top, bottom] = [LANE_HEADING + GRID, 0];
  for (const row of laneRowsOf(boxes)) {
    const height = largest(row.map((box) => box.height));
    for (const box of row) box.y = top + (height - box.height) / 2;
    bottom = top + height;
    top = bottom + gapFor(edgesAt(row, edges), "height", 0);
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
