// The page of one finding: its message, picture, witness, excerpts and help.

const CERTAINTIES = {
  "some-order": "in some orders of execution, so a test run may pass",
  possible: "possible, not proved",
};

function placeName(design, place) {
  return [place.file ?? design.file, place.line, place.column].filter(Boolean).join(":");
}

/** For lists, where the directory would crowd out the rest. */
const shortPlaceName = (design, place) => placeName(design, place).split("/").at(-1);

function showOrigins(place) {
  return (place.origins ?? []).map((origin, index) => {
    return html("span.origin", {}, index === 0 ? "from " : "inlined at ", html("b", {}, origin));
  });
}

function showLines(place, label) {
  const [before, marked, after] = place.excerpt;
  const [above, below] = [place.above ?? [], place.below ?? []];
  const texts = [...above, before + marked + after, ...below].filter((text) => text.trim());
  const indent = Math.min(before.length, ...texts.map((text) => text.search(/\S/)));
  const line = (tag, number, ...text) =>
    html(tag, {}, html("span.gutter", {}, number), html("span", {}, text));
  return html(
    "div.lines",
    {},
    above.map((text, at) =>
      line("div.context", place.line - above.length + at, text.slice(indent)),
    ),
    line(
      "div.marked",
      place.line,
      before.slice(indent),
      html("mark", {}, marked || " "),
      after,
      label &&
        html(
          "span.remark",
          { style: `margin-left: min(${before.length - indent}ch, 60%)` },
          html("span", {}, prose(label)),
        ),
    ),
    below.map((text, at) => line("div.context", place.line + 1 + at, text.slice(indent))),
  );
}

function showExcerpt(design, place, label) {
  return html(
    "div.excerpt",
    {},
    html("div.place", {}, placeName(design, place), showOrigins(place)),
    place.excerpt && showLines(place, label),
  );
}

/** Scrolls `pane`, and only it, until `part` is in sight. */
function reveal(pane, part) {
  const [outer, inner] = [pane.getBoundingClientRect(), part.getBoundingClientRect()];
  const shift = (start, end) =>
    Math.min(inner[start] - outer[start] - 16, Math.max(inner[end] - outer[end] + 16, 0));
  pane.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

/** Keeps the list of steps and the picture on the same step. At -1, all steps are shown. */
class Stepper {
  constructor(entry, figure) {
    this.figure = figure;
    this.items = entry.witness.map((step, index) => this.showStep(entry.design, step, index));
    this.list = html("ol.witness", {}, this.items);
    this.status = html("span.position", { role: "status" });
    const button = (label, text, by) =>
      html("button", { type: "button", "aria-label": label, click: () => this.move(by) }, text);
    this.element = html(
      "section.card",
      {},
      html(
        "h2",
        {},
        "Witness",
        html(
          "span.stepper",
          {},
          button("Previous step", "←", -1),
          this.status,
          button("Next step", "→", 1),
        ),
      ),
      this.list,
    );
    figure?.addEventListener("click", (event) => {
      this.show(Number(event.target.closest("[data-step]")?.dataset.step ?? -1));
    });
    this.show(-1);
  }

  showStep(design, step, index) {
    return html(
      "li",
      { click: () => this.show(index) },
      html("span.number", {}, index + 1),
      html(
        "div",
        {},
        step.actor && html("div.actor", {}, prose(step.actor)),
        html("div", {}, prose(step.message)),
        step.place &&
          html("div.place", {}, shortPlaceName(design, step.place), showOrigins(step.place)),
        step.place?.excerpt && showLines(step.place),
      ),
    );
  }

  move(by) {
    const positions = this.items.length + 1;
    this.show(((this.current + 1 + by + positions) % positions) - 1);
  }

  show(current) {
    this.current = current;
    const total = this.items.length;
    this.status.textContent = current < 0 ? counted(total, "step") : `${current + 1} of ${total}`;
    const mark = (element, step) => {
      element.classList.toggle("current", step === current);
      element.classList.toggle("later", current >= 0 && step > current);
    };
    this.items.forEach(mark);
    for (const part of this.figure?.querySelectorAll("[data-step]") ?? []) {
      mark(part, Number(part.dataset.step));
    }
    for (const pane of [this.list, this.figure]) {
      const part = pane?.querySelector(".current");
      if (part) reveal(pane, part);
    }
    if (current >= 0) reveal(this.element.closest("main"), this.element.parentElement);
  }
}

function showHeadline(entry) {
  const facts = [
    CERTAINTIES[entry.certainty],
    entry.count > 1 && `occurs ${counted(entry.count, "time")}`,
    entry.suppressedBy && `by ${entry.suppressedBy}${entry.reason ? `: ${entry.reason}` : ""}`,
  ];
  return [
    html(
      "p.facts",
      {},
      badge(entry.level),
      entry.rule !== entry.level && html("code", {}, entry.rule),
      facts.map((fact) => fact && html("span", {}, fact)),
    ),
    html("h1", {}, prose(entry.message)),
    html(
      "p.facts",
      {},
      html("a", { href: `#${entry.design.id}` }, designName(entry.design)),
      showProperties(entry.design),
    ),
  ];
}

function showAdvice(entry, rule) {
  const row = (name, text) => text && [html("dt", {}, name), html("dd", {}, prose(text))];
  return html(
    "dl.card.advice",
    {},
    row("Help", entry.help ?? rule.help),
    (entry.notes ?? []).map((note) => !note.place && row("Note", note.message)),
    row("At", entry.pointer),
    (entry.assumptions ?? []).map((assumption) => row("Assumes", assumption)),
    row("Rule", `${rule.summary} ${rule.explanation}`),
  );
}

/** Returns the `element` to show and, if there is a witness, its `stepper`. */
function showFinding(entry, rule) {
  const figure = entry.picture && drawPicture(entry.picture);
  const stepper = entry.witness && new Stepper(entry, figure);
  const element = html(
    `article.${entry.level}`,
    {},
    showHeadline(entry),
    showExcerpt(entry.design, entry.place, entry.label),
    (figure || stepper) &&
      html("div.story", {}, figure && html("section.card.picture", {}, figure), stepper?.element),
    html(
      "div.notes",
      {},
      (entry.notes ?? []).map((note) => {
        return note.place && showExcerpt(entry.design, note.place, note.message);
      }),
    ),
    showAdvice(entry, rule),
  );
  return { element, stepper };
}
