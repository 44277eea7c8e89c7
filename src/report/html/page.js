// The list of findings with its filters, the address of what is shown, and the keys.

const byId = (id) => document.getElementById(id);

/** The report with its designs worst first, and each entry linked to its design. */
function loadReport() {
  const report = JSON.parse(byId("data").textContent);
  for (const [index, design] of report.designs.entries()) {
    design.id = `design-${index + 1}`;
    design.entries ??= [];
    design.entries.sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
    for (const entry of design.entries) {
      entry.design = design;
      entry.words = [entry.rule, entry.message, design.file, design.name, entry.place.origins]
        .join(" ")
        .toLowerCase();
    }
  }
  report.designs.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  report.entries = report.designs.flatMap((design) => design.entries);
  return report;
}

class Page {
  hiddenLevels = new Set();

  constructor(report) {
    this.report = report;
    this.targets = new Map([...report.designs, ...report.entries].map((each) => [each.id, each]));
    this.setUpFilters();
    this.applyFilters();
    addEventListener("hashchange", () => this.showAddress());
    addEventListener("keydown", (event) => this.onKey(event));
    byId("theme").addEventListener("click", switchTheme);
    this.showAddress();
  }

  setUpFilters() {
    const { designs, entries } = this.report;
    const byVerdict = groupBy(designs, (design) => design.verdict);
    const byRule = groupBy(entries, (entry) => entry.rule);
    const byLevel = groupBy(entries, (entry) => entry.level);
    const options = (all, groups, names) => [
      html("option", { value: "" }, all),
      names.map((name) => html("option", { value: name }, `${name} (${groups.get(name).length})`)),
    ];
    const input = () => this.applyFilters();
    filled(byId("search"), { input }, []);
    filled(byId("verdict"), { input }, options("All verdicts", byVerdict, [...byVerdict.keys()]));
    filled(byId("rule"), { input }, options("All rules", byRule, [...byRule.keys()].sort()));
    filled(
      byId("levels"),
      {},
      LEVELS.filter((level) => byLevel.has(level)).map((level) => {
        const click = ({ currentTarget }) => {
          const wasHidden = this.hiddenLevels.delete(level);
          if (!wasHidden) this.hiddenLevels.add(level);
          currentTarget.setAttribute("aria-pressed", wasHidden);
          this.applyFilters();
        };
        return html(
          `button.badge.${level}`,
          { type: "button", "aria-pressed": true, click },
          `${level} ${byLevel.get(level).length}`,
        );
      }),
    );
    byId("totals").replaceChildren(
      html("a", { href: "#summary" }, counted(designs.length, "design")),
      ...[...byVerdict].map(([verdict, members]) => badge(verdict, `${members.length} ${verdict}`)),
    );
  }

  applyFilters() {
    const [verdict, rule] = [byId("verdict").value, byId("rule").value];
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const hasWords = (text) => words.every((word) => text.includes(word));
    const hasVerdict = (design) => !verdict || design.verdict === verdict;
    this.entries = this.report.entries.filter((entry) => {
      return (
        hasVerdict(entry.design) &&
        (!rule || entry.rule === rule) &&
        !this.hiddenLevels.has(entry.level) &&
        hasWords(entry.words)
      );
    });
    const listed = new Set(this.entries.map((entry) => entry.design));
    this.designs = this.report.designs.filter(
      (design) =>
        listed.has(design) ||
        (!rule && hasVerdict(design) && hasWords(designName(design).toLowerCase())),
    );

    const total = this.report.entries.length;
    byId("shown").textContent =
      total === 0
        ? "Nothing to report"
        : this.entries.length === total
          ? ""
          : `Showing ${this.entries.length} of ${total}`;
    byId("list").replaceChildren();
    this.pager = new Pager(byId("list"), this.entries, showListRow);
    if (this.target === null) this.show(null);
    else this.markRow();
  }

  /** A run of one design opens on its first finding, and any other on the summary. */
  showAddress() {
    const { designs, entries } = this.report;
    const start = location.hash === "" && designs.length === 1 ? (entries[0] ?? designs[0]) : null;
    const target = this.targets.get(location.hash.slice(1)) ?? start;
    if (target !== this.target) this.show(target);
  }

  /** Shows an entry, a design, or the summary for null. */
  show(target) {
    const filterBy = (name, value) => {
      byId(name).value = byId(name).value === value ? "" : value;
      this.applyFilters();
      byId(name).focus();
    };
    const view = target?.rule
      ? showFinding(target, this.report.rules[target.rule])
      : {
          element: target
            ? showDesign(target)
            : showSummary(this.report, this.designs, this.entries, filterBy),
        };
    this.target = target;
    this.stepper = view.stepper;
    byId("detail").replaceChildren(view.element);
    byId("detail").scrollTop = 0;
    this.markRow();
  }

  /** Only one row is a tab stop, so that Tab does not have to pass a thousand of them. */
  markRow() {
    const list = byId("list");
    const index = this.entries.indexOf(this.target);
    this.pager.showThrough(Math.max(index, 0));
    for (const old of list.querySelectorAll("[tabindex='0']")) {
      old.tabIndex = -1;
      old.removeAttribute("aria-current");
    }
    const row = list.querySelectorAll(".row")[Math.max(index, 0)];
    if (row) row.tabIndex = 0;
    if (index < 0) return;
    row.setAttribute("aria-current", "true");
    reveal(list, row);
    if (list.contains(document.activeElement)) row.focus({ preventScroll: true });
  }

  /** Stepping through the list leaves no trail in the browser's history. */
  goTo(index) {
    const entry = this.entries[Math.min(Math.max(index, 0), this.entries.length - 1)];
    if (!entry) return;
    this.show(entry);
    location.replace(`#${entry.id}`);
    byId("list").querySelector("[aria-current]").focus({ preventScroll: true });
  }

  actionFor({ key, target }) {
    const move = (by) => () => this.goTo(this.entries.indexOf(this.target) + by);
    if (target === byId("search")) {
      return {
        Enter: () => this.goTo(0),
        ArrowDown: () => this.goTo(0),
        Escape: () => target.blur(),
      }[key];
    }
    if (target instanceof HTMLSelectElement) return undefined;
    const inList = byId("list").contains(target) && {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      Home: move(-Infinity),
      End: move(Infinity),
    };
    const steps = this.stepper && {
      ArrowRight: () => this.stepper.move(1),
      ArrowLeft: () => this.stepper.move(-1),
      Escape: () => this.stepper.show(-1),
    };
    return {
      j: move(1),
      k: move(-1),
      "/": () => byId("search").focus(),
      s: () => location.assign("#summary"),
      t: switchTheme,
      ...inList,
      ...steps,
    }[key];
  }

  onKey(event) {
    const action = !(event.ctrlKey || event.metaKey || event.altKey) && this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function showListRow(entry, previous) {
  const { design } = entry;
  return [
    design !== previous?.design &&
      html(
        "a.group",
        { href: `#${design.id}`, tabindex: -1, title: designName(design) },
        html("span", {}, design.file.split("/").at(-1)),
        badge(design.verdict),
      ),
    html(
      `a.row.${entry.level}`,
      { href: `#${entry.id}`, tabindex: -1 },
      html(
        "span.rule",
        {},
        html("i", { role: "img", "aria-label": entry.level }),
        entry.rule,
        html("span", {}, entry.place.line && `line ${entry.place.line}`),
      ),
      html("span.message", {}, prose(entry.message)),
    ),
  ];
}

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
}

document.documentElement.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches
  ? "dark"
  : "light";
new Page(loadReport());
