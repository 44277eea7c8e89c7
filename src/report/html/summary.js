// The summary of the run, and the page of one design.

/** From worst to best. */
const VERDICTS = ["unreadable", "faulty", "undecided", "clean"];
const LEVELS = ["unreadable", "error", "warning", "undecided", "note", "suppressed"];
const MEANINGS = {
  unreadable: "could not be checked",
  faulty: "a property is violated",
  undecided: "neither proved nor refuted",
  clean: "every property holds",
};
const OUTCOME_SIGNS = { holds: "✓", violated: "✕", undecided: "?" };
const PAGE_LENGTH = 250;

function designName(design) {
  return design.verdict === "unreadable" ? design.file : `${design.file} (${design.name})`;
}

function showProperties(design) {
  return Object.entries(design.properties).map(([property, outcome]) => {
    return html(
      `span.property.${outcome}`,
      { title: `${property}: ${outcome}` },
      html("span", { role: "img", "aria-label": outcome }, OUTCOME_SIGNS[outcome]),
      property,
    );
  });
}

/** Appends rows to `parent` a page at a time, so that a long list costs no more than a short one. */
class Pager {
  constructor(parent, items, showItem) {
    Object.assign(this, { parent, items, showItem, shown: 0 });
    this.button = html("button.more", {
      type: "button",
      click: () => this.showThrough(this.shown),
    });
    this.showThrough(0);
  }

  showThrough(index) {
    const end = Math.min(roundUp(index + 1, PAGE_LENGTH), this.items.length);
    for (; this.shown < end; this.shown++) {
      filled(this.parent, {}, [this.showItem(this.items[this.shown], this.items[this.shown - 1])]);
    }
    const left = this.items.length - this.shown;
    this.button.textContent = `Show more (${left.toLocaleString("en")} left)`;
    if (left > 0) this.parent.append(this.button);
    else this.button.remove();
  }
}

function showTable(title, items, showItem) {
  if (items.length === 0) return null;
  return html(
    "section.card",
    {},
    html("h2", {}, title),
    new Pager(html("div.rows"), items, showItem).parent,
  );
}

function showVerdictTiles(designs, filterBy) {
  const byVerdict = groupBy(designs, (design) => design.verdict);
  return html(
    "div.verdicts",
    {},
    VERDICTS.map((verdict) => {
      const count = byVerdict.get(verdict)?.length ?? 0;
      return html(
        `button.card.${count ? verdict : "none"}`,
        {
          type: "button",
          disabled: count ? undefined : "",
          click: () => filterBy("verdict", verdict),
        },
        html("strong", {}, count.toLocaleString("en")),
        html("b", {}, verdict),
        MEANINGS[verdict],
      );
    }),
  );
}

function showDesignRow(design) {
  const open = design.entries.filter(
    ({ level }) => level !== "suppressed" && level !== "undecided",
  );
  return html(
    "a",
    { href: `#${design.id}` },
    badge(design.verdict),
    html("span.main", {}, designName(design), html("span.facts", {}, showProperties(design))),
    html("span.count", {}, open.length > 0 && counted(open.length, "finding")),
  );
}

/** `designs` and `entries` are those that pass the filters. */
function showSummary(report, designs, entries, filterBy) {
  const total = report.designs.length;
  const clean = report.designs.filter((design) => design.verdict === "clean").length;
  const headline =
    total === 1
      ? `The design is ${report.designs[0].verdict}`
      : `${clean === total ? "All" : `${clean} of`} ${total} designs ${clean === 1 ? "is" : "are"} clean`;
  const byRule = [...groupBy(entries, (entry) => entry.rule)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const showRuleRow = ([rule, members]) =>
    html(
      "button",
      { type: "button", click: () => filterBy("rule", rule) },
      badge(members[0].level),
      html("span.main", {}, html("code", {}, rule), " ", prose(report.rules[rule].summary)),
      html("span.count", {}, members.length.toLocaleString("en")),
    );
  return html(
    "article",
    {},
    html("p.facts", {}, `causalcheck ${report.version}`),
    html("h1", {}, headline),
    showVerdictTiles(report.designs, filterBy),
    showTable("Rules", byRule, showRuleRow),
    showTable("Designs", designs, showDesignRow),
  );
}

function showDesign(design) {
  const showEntryRow = (entry) =>
    html(
      "a",
      { href: `#${entry.id}` },
      badge(entry.level),
      html("span.main", {}, prose(entry.message)),
      html("span.count", {}, entry.place.line && `line ${entry.place.line}`),
    );
  return html(
    "article",
    {},
    html(
      "p.facts",
      {},
      badge(design.verdict),
      html("code", {}, design.kind),
      MEANINGS[design.verdict],
    ),
    html("h1", {}, designName(design)),
    html("p.facts", {}, showProperties(design)),
    showTable("Findings", design.entries, showEntryRow),
    showTable("What the check assumes", design.assumptions ?? [], (text) => {
      return html("div", {}, html("span.main", {}, prose(text)));
    }),
  );
}
