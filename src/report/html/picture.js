// Draws a finding's picture as SVG. Parts that stand for a witness step carry `data-step`.

/**
 * A layout places the boxes, and returns what lies behind them: `backdrop` is drawn, `frames` is
 * the room that it takes, and edges keep away from `captions`.
 */
const LAYOUTS = { graph: layOutGraph, lanes: layOutLanes, tiles: layOutTiles };
/** Beyond these a picture explains nothing, so only its most important parts are drawn. */
const MOST_NODES = 80;
const MOST_EDGES = 160;
const CORNER_RADIUS = 8;
const ARROW = { length: 9, halfWidth: 4.5 };
const WARP_LANES = 32;

function drawLines(lines, { x, y, width, height }) {
  const first = y + (height - (lines.length - 1) * LINE_HEIGHT) / 2;
  return lines.map(({ text, font }, index) =>
    svg(
      "text",
      {
        class: font,
        style: `font: ${FONTS[font]}`,
        x: x + width / 2,
        y: first + index * LINE_HEIGHT,
      },
      text,
    ),
  );
}

function drawNumber(step, x, y) {
  return svg(
    "g",
    { class: "number" },
    svg("circle", { cx: x, cy: y, r: 9 }),
    svg("text", { x, y }, step + 1),
  );
}

function drawPart(kind, part, ...children) {
  const hint = [part.label, part.detail].filter(Boolean).join("\n");
  return svg(
    "g",
    { class: `${kind} ${EMPHASES[part.emphasis]}`, "data-step": part.step },
    hint && svg("title", {}, hint),
    children,
  );
}

function drawBox(box) {
  const { x, y, width, height } = box;
  return drawPart(
    "node",
    box,
    svg("rect", { x, y, width, height, rx: 7 }),
    drawLines(box.lines, box),
    box.step !== undefined && drawNumber(box.step, x, y),
  );
}

/** The point at `distance` from `from` on the way to `to`. */
function towards(from, to, distance) {
  return {
    x: from.x + Math.sign(to.x - from.x) * distance,
    y: from.y + Math.sign(to.y - from.y) * distance,
  };
}

function drawEdge(edge) {
  const corners = cornersOf(edge.points);
  const xy = ({ x, y }) => `${x} ${y}`;
  const length = (a, b) => Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
  const bends = corners.slice(1, -1).map((corner, at) => {
    const [before, after] = [corners[at], corners[at + 2]];
    const radius = Math.min(CORNER_RADIUS, length(before, corner) / 2, length(corner, after) / 2);
    return `L${xy(towards(corner, before, radius))}Q${xy(corner)} ${xy(towards(corner, after, radius))}`;
  });
  const tip = towards(corners.at(-1), corners.at(-2), 1);
  const base = towards(tip, corners.at(-2), ARROW.length);
  const [dx, dy] = tip.x === base.x ? [ARROW.halfWidth, 0] : [0, ARROW.halfWidth];
  return drawPart(
    "edge",
    edge,
    svg("path", { class: "line", d: `M${xy(corners[0])}${bends.join("")}L${xy(base)}` }),
    svg("path", {
      class: "head",
      d: `M${xy(tip)}L${base.x + dx} ${base.y + dy}l${-2 * dx} ${-2 * dy}z`,
    }),
  );
}

function drawTag(edge) {
  const { x, y, width, height, lines, isNumbered } = edge.tag;
  const indent = isNumbered ? BADGE_WIDTH - 2 : 0;
  return drawPart(
    "tag",
    edge,
    svg("rect", { x, y, width, height, rx: 10 }),
    drawLines(lines, { x: x + indent, y, width: width - indent, height }),
    isNumbered && drawNumber(edge.step, x + BADGE_WIDTH / 2, y + height / 2),
  );
}

const byImportance = (a, b) => b.emphasis - a.emphasis;

/** The boxes and edges to draw. The edges come in the order in which they get to choose a way. */
function partsOf(picture) {
  const kept = new Set([...picture.nodes].sort(byImportance).slice(0, MOST_NODES));
  const boxOf = picture.nodes.map((node) => kept.has(node) && boxFor(node));
  const boxes = boxOf.filter(Boolean);
  const numbered = new Set(boxes.map((box) => box.step)).add(undefined);
  const edges = (picture.edges ?? [])
    .filter((edge) => boxOf[edge.from] && boxOf[edge.to])
    .sort(byImportance)
    .slice(0, MOST_EDGES)
    .map((edge) => {
      const tag = tagFor(edge, !numbered.has(edge.step));
      numbered.add(edge.step);
      return { ...edge, tag, source: boxOf[edge.from], target: boxOf[edge.to] };
    });
  return { boxes, edges };
}

/** Fits the width of its pane, but does not shrink so far that the text cannot be read. */
function drawing({ x, y, width, height }, label, ...children) {
  return svg(
    "svg",
    {
      viewBox: `${x} ${y} ${width} ${height}`,
      style: `max-width: ${1.1 * width}px; min-width: ${0.7 * width}px`,
      role: "img",
      "aria-label": label,
    },
    children,
  );
}

function drawDiagram(picture) {
  const { boxes, edges } = partsOf(picture);
  const { backdrop, frames, captions } = LAYOUTS[picture.layout](picture, boxes, edges);
  const numbers = boxes
    .filter((box) => box.step !== undefined)
    .map((box) => squareAround(box, BADGE_WIDTH));
  const router = new Router(boxes, [...captions, ...numbers]);
  // A loop has the fewest ways to go, so it chooses first.
  const isLoop = (edge) => edge.source === edge.target;
  for (const edge of [...edges].sort((a, b) => isLoop(b) - isLoop(a))) router.route(edge);

  const tagged = edges.filter((edge) => edge.tag);
  const points = edges.flatMap((edge) => edge.points).map((at) => squareAround(at, 0));
  const bounds = boundsOf([...frames, ...boxes, ...points, ...tagged.map((edge) => edge.tag)], 14);
  const leftOut = [
    [picture.nodes.length - boxes.length, "node"],
    [(picture.edges?.length ?? 0) - edges.length, "edge"],
  ]
    .filter(([count]) => count > 0)
    .map(([count, noun]) => counted(count, noun));
  return [
    drawing(
      bounds,
      picture.title ?? "The finding as a picture",
      backdrop,
      edges.map(drawEdge).reverse(),
      boxes.map(drawBox),
      tagged.map(drawTag),
    ),
    leftOut.length > 0 && html("p.legend", {}, `Not drawn: ${leftOut.join(" and ")}`),
  ];
}

/** Neighbouring warps that look the same share a row, once there are many. */
function warpRowsOf(warps) {
  const rows = [];
  for (const [index, warp] of warps.entries()) {
    const last = rows.at(-1);
    if (warps.length > 8 && last?.active === warp.active && last.missing === warp.missing) {
      last.name = `warps ${last.first}–${index}`;
    } else {
      rows.push({ ...warp, first: index, name: `warp ${index}` });
    }
  }
  return rows;
}

function drawWarps(warps) {
  const [pitch, size] = [14, 12];
  const rows = warpRowsOf(warps);
  const leftOf = (lane) => lane * pitch + Math.floor(lane / 8) * 4;
  const stateOf = (warp, lane) =>
    (warp.missing >>> lane) & 1 ? "missing" : (warp.active >>> lane) & 1 ? "active" : "idle";
  const cells = rows.map((row, down) => [
    svg("text", { class: "axis warp", x: -8, y: down * pitch + size / 2 }, row.name),
    Array.from({ length: WARP_LANES }, (_, lane) =>
      svg(
        "rect",
        {
          class: `thread ${stateOf(row, lane)}`,
          x: leftOf(lane),
          y: down * pitch,
          width: size,
          height: size,
          rx: 2.5,
        },
        svg("title", {}, `${row.name}, lane ${lane}`),
      ),
    ),
  ]);
  const ticks = [0, 8, 16, 24, 31].map((lane) => {
    return svg("text", { class: "axis", x: leftOf(lane) + size / 2, y: -9 }, lane);
  });
  const bounds = {
    x: -84,
    y: -18,
    width: leftOf(WARP_LANES) + 88,
    height: rows.length * pitch + 20,
  };
  const key = (state, text) => html("span", {}, html(`i.thread.${state}`), text);
  return [
    drawing(bounds, "Threads by warp and lane", ticks, cells),
    html(
      "p.legend",
      {},
      key("active", "active at the fault"),
      warps.some((warp) => warp.missing) && key("missing", "missing"),
      key("idle", "other lanes"),
    ),
  ];
}

function drawPicture(picture) {
  return html(
    "figure",
    { tabindex: 0 },
    picture.nodes && drawDiagram(picture),
    picture.warps && drawWarps(picture.warps),
  );
}
