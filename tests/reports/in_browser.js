// Appended to a report by test_html.py. It replaces the page with each check's failure, or null.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const textOf = (selector) => document.querySelector(selector).textContent;

function same(actual, expected, what) {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, found ${actual}`);
}

function press(key) {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
}

function filter(values) {
  for (const id of ["search", "rule", "verdict"]) byId(id).value = values[id] ?? "";
  byId("search").dispatchEvent(new Event("input"));
}

function openFirst(search) {
  filter({ search });
  press("/");
  press("Enter");
}

/** Measures the drawing itself: boxes apart, text within its box, and no line through a box. */
function checkDrawing(picture, what) {
  const figure = drawPicture(picture);
  byId("detail").replaceChildren(figure);
  const nodes = all(".node", figure);
  same(nodes.length, picture.nodes?.length ?? 0, `${what}: nodes`);
  same(all(".edge", figure).length, picture.edges?.length ?? 0, `${what}: edges`);
  const boxes = nodes.map((node) => node.querySelector("rect").getBBox());
  const within = (box, { x, y }, margin) =>
    x > box.x - margin &&
    y > box.y - margin &&
    x < box.x + box.width + margin &&
    y < box.y + box.height + margin;
  for (const [index, box] of boxes.entries()) {
    same(
      boxes.filter((other) => overlapOf(box, other) > 0).length,
      1,
      `${what}: boxes in one place`,
    );
    for (const text of all(":scope > text", nodes[index])) {
      same(within(box, text.getBBox(), 0), true, `${what}: "${text.textContent}" fits`);
    }
  }
  const joined = all(".line", figure).map((line) => {
    const length = line.getTotalLength();
    for (let at = 5; at < length; at += 30) {
      const point = line.getPointAtLength(at);
      same(
        boxes.some((box) => within(box, point, 0)),
        false,
        `${what}: a line crosses a box`,
      );
    }
    const boxAt = (at) => boxes.findIndex((box) => within(box, line.getPointAtLength(at), 11));
    return `${boxAt(0)}>${boxAt(length)}`;
  });
  const wanted = (picture.edges ?? []).map(({ from, to }) => `${from}>${to}`);
  same(joined.sort().join(), wanted.sort().join(), `${what}: what the edges join`);
}

function randomPicture(layout, seed) {
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const words = () => "wide WM ".repeat(9).slice(0, below(60));
  const nodes = Array.from({ length: 1 + below(10) }, () => {
    return { label: words(), detail: words(), column: below(3), row: below(3), emphasis: below(4) };
  });
  const edges = Array.from({ length: below(14) }, () => {
    return {
      from: below(nodes.length),
      to: below(nodes.length),
      label: words(),
      emphasis: below(4),
    };
  });
  return {
    layout,
    nodes,
    edges,
    lanes: ["a", "b", "c"],
    tileColumns: 8,
    tileRows: ["shim", "core"],
  };
}

const { designs, entries } = loadReport();
const checks = {
  "the summary counts the designs of each verdict"() {
    const counts = VERDICTS.map(
      (verdict) => designs.filter((each) => each.verdict === verdict).length,
    );
    same(
      all(".verdicts strong")
        .map((tile) => tile.textContent)
        .join(),
      counts.join(),
      "tiles",
    );
  },

  "filters narrow the list"() {
    filter({ rule: "cfg-wrong-idom" });
    const ofRule = entries.filter((entry) => entry.rule === "cfg-wrong-idom");
    same(
      all(".row")
        .map((row) => row.hash)
        .join(),
      ofRule.map(({ id }) => `#${id}`).join(),
      "rows",
    );
    filter({ verdict: "undecided" });
    same(
      [...new Set(all(".group .badge").map((each) => each.textContent))].join(),
      "undecided",
      "verdicts",
    );
    filter({ search: "THOUSAND.json" });
    same(textOf("#shown"), `Showing 1000 of ${entries.length}`, "count");
    document.querySelector("#levels .error").click();
    same(all(".row").length, 0, "rows without errors");
    document.querySelector("#levels .error").click();
  },

  "keys reach the last of a thousand findings"() {
    openFirst("thousand.json");
    same(all(".row").length < 1000, true, "only a page of rows at first");
    press("End");
    press("k");
    same(document.activeElement, all(".row")[998], "focus");
    same(location.hash, document.activeElement.hash, "address");
    same(textOf("h1").includes("op1997"), true, textOf("h1"));
  },

  "arrows step through the witness and the picture together"() {
    openFirst("timeline-race.bad");
    press("ArrowRight");
    same(textOf(".position"), "1 of 2", "position");
    same(textOf(".witness .current .number"), "1", "step in the list");
    same(textOf("figure .current .number"), "1", "step in the picture");
    same(textOf("figure .later .number"), "2", "step to come");
    press("ArrowLeft");
    same(all(".current, .later").length, 0, "marks with all steps shown");
  },

  "names stay text"() {
    openFirst("markup.json");
    same(textOf("h1").includes("/script><img src=x"), true, textOf("h1"));
    same(all("img").length, 0, "images");
  },

  "the theme switches"() {
    const before = getComputedStyle(document.body).backgroundColor;
    press("t");
    same(getComputedStyle(document.body).backgroundColor === before, false, "same background");
  },

  "the warp grid shows the right lanes"() {
    const figure = drawPicture({
      warps: [
        { active: 0x80000001, missing: 0 },
        { active: 0, missing: 4 },
      ],
    });
    same(
      all("rect.active", figure)
        .map((cell) => cell.textContent)
        .join(";"),
      "warp 0, lane 0;warp 0, lane 31",
      "active",
    );
    same(
      all("rect.missing", figure)
        .map((cell) => cell.textContent)
        .join(),
      "warp 1, lane 2",
      "missing",
    );
  },

  "every example opens, and its picture is sound"() {
    for (const entry of entries.filter(({ design }) => design.file.startsWith("examples"))) {
      showFinding(entry, {});
      if (entry.picture) checkDrawing(entry.picture, entry.design.file);
    }
  },

  "random pictures are sound"() {
    for (const layout of Object.keys(LAYOUTS)) {
      for (let seed = 1; seed <= 6; seed++)
        checkDrawing(randomPicture(layout, seed), `${layout} ${seed}`);
    }
  },
};

const results = {};
for (const [name, check] of Object.entries(checks)) {
  try {
    check();
    results[name] = null;
  } catch (error) {
    results[name] = error.stack;
  }
}
document.body.replaceChildren(html("output", {}, JSON.stringify(results)));
