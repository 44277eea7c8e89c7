// Builds elements. Strings only ever become text nodes, so the user's names are never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

/** `html("p.note", {title}, ...children)`. A function is a listener; false children are dropped. */
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  for (const each of classes) element.classList.add(each);
  return filled(element, attributes, children);
}

function svg(name, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

/** A message, with its backticked names set as code. */
function prose(text = "") {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

const badge = (kind, ...text) => html(`span.badge.${kind}`, {}, text.length ? text : kind);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers, least = 0) => numbers.reduce((a, b) => Math.max(a, b), least);
const ascending = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
