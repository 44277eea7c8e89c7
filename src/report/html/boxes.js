// Sizes of the boxes and labels in a picture. Boxes lie on a grid, along which edges are routed.

const GRID = 10;
/** The least that lets an edge pass between two boxes. */
const BOX_GAP = 4 * GRID;
const LINE_HEIGHT = 14;
const EMPHASES = ["faint", "normal", "involved", "fault"];
const FONTS = {
  label: '600 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',
  detail: "11px Inter, system-ui, sans-serif",
  heading: "600 12px Inter, system-ui, sans-serif",
};
const BADGE_WIDTH = 20;

const ruler = document.createElement("canvas").getContext("2d");
const roundUp = (length, unit) => Math.ceil(length / unit) * unit;
const snapped = (position) => Math.round(position / GRID) * GRID;

/** Breaks text into a few lines, at spaces where it can. What does not fit ends in "…". */
function wrapped(text, font, columns, mostLines) {
  const lines = [];
  let rest = [...(text ?? "").slice(0, 2 * columns * mostLines + 2).replaceAll("`", "")];
  while (rest.length > 0) {
    let end = rest.length;
    if (end > columns && lines.length === mostLines - 1) {
      rest = [...rest.slice(0, columns - 1), "…"];
    } else if (end > columns) {
      const space = rest.lastIndexOf(" ", columns);
      end = space > 0 ? space + 1 : columns;
    }
    lines.push(rest.splice(0, end).join("").trim());
  }
  ruler.font = FONTS[font];
  return lines.map((line) => ({ text: line, font, width: ruler.measureText(line).width }));
}

const widthOf = (lines) => largest(lines.map((line) => line.width));

/** Sizes are even numbers of grid cells, so that the middle of each side is on the grid. */
function boxFor(node) {
  const lines = [...wrapped(node.label, "label", 32, 2), ...wrapped(node.detail, "detail", 30, 4)];
  return {
    ...node,
    lines,
    width: roundUp(Math.max(widthOf(lines) + 20, 60), 2 * GRID),
    height: roundUp(Math.max(lines.length * LINE_HEIGHT + 12, 40), 2 * GRID),
  };
}

/** The label of an edge, with room for its step number; null if there is nothing to show. */
function tagFor(edge, isNumbered) {
  const lines = wrapped(edge.label, "detail", 24, 3);
  if (lines.length === 0 && !isNumbered) return null;
  return {
    lines,
    isNumbered,
    width: (lines.length ? widthOf(lines) + 12 : 0) + (isNumbered ? BADGE_WIDTH : 0),
    height: Math.max(lines.length, 1) * LINE_HEIGHT + 6,
  };
}

function squareAround({ x, y }, size) {
  return { x: x - size / 2, y: y - size / 2, width: size, height: size };
}

function overlapOf(a, b, margin = 0) {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x) + margin;
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y) + margin;
  return Math.max(across, 0) * Math.max(down, 0);
}

function boundsOf(rectangles, margin) {
  const x =
    -largest(
      rectangles.map((each) => -each.x),
      -Infinity,
    ) - margin;
  const y =
    -largest(
      rectangles.map((each) => -each.y),
      -Infinity,
    ) - margin;
  return {
    x,
    y,
    width:
      largest(
        rectangles.map((each) => each.x + each.width),
        -Infinity,
      ) +
      margin -
      x,
    height:
      largest(
        rectangles.map((each) => each.y + each.height),
        -Infinity,
      ) +
      margin -
      y,
  };
}

const edgesAt = (boxes, edges) =>
  edges.filter((edge) => boxes.includes(edge.source) || boxes.includes(edge.target));

/** The room between boxes that the labels of `edges` need along `side`: "width" or "height". */
function gapFor(edges, side, least) {
  const needs = edges.map((edge) => (edge.tag ? edge.tag[side] + 3 * GRID : 0));
  return roundUp(largest(needs, Math.max(least, BOX_GAP)), GRID);
}
