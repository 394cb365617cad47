// Elements and formats. Nothing here or elsewhere parses HTML: a string always
// becomes a text node, so whatever a log says stays text.

function build(node, classes, rest) {
  node.classList.add(...classes);
  for (const item of rest.flat(Infinity)) {
    if (item == null || item === false) continue;
    if (item instanceof Node || typeof item !== "object") {
      node.append(item);
      continue;
    }
    for (const [name, value] of Object.entries(item)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(node.style, value);
      else if (value != null) node.setAttribute(name, value);
    }
  }
  return node;
}

// h("td.number", {title: "…"}, children…) makes an element, and svg does likewise.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const count = (n) => (n < 10000 ? n.toLocaleString("en") : compact.format(n));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (x) => `${Math.round(100 * x)}%`;
export const tokens = (s) => s.input + s.output + s.cache_read + s.cache_write;
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
export const most = (items, value) => items.reduce((top, item) => Math.max(top, value(item)), 0);
export const folder = (path) => path.split(/[\\/]/).filter(Boolean).slice(-2).join("/");
export const when = (time, style = { dateStyle: "short", timeStyle: "short" }) => (Date.parse(time) < 0 ? "undated" : new Date(time).toLocaleString("sv", style));

export function dollars(d) {
  if (d > 0 && d < 0.0005) return "<$0.001";
  const digits = d > 0 && d < 0.095 ? 3 : 2;
  return "$" + d.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

// cost never shows unpriced tokens as free.
export function cost(s, d = s.cost_usd) {
  if (!s.unpriced_tokens) return dollars(d);
  return d ? dollars(d) + "+" : "unpriced";
}

export function duration(s) {
  if (s < 1) return `${Math.round(s * 1000)} ms`;
  if (s < 60) return `${s.toFixed(1)} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${Math.floor(s % 60)} s`;
  return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
}

export const sessionURL = (id, seq) => `#/session/${encodeURIComponent(id)}${seq ? "/" + seq : ""}`;

export const card = (title, note, ...body) => h("section.card", h("div.heading", h("h2", title), note && h("span.note", note)), body);

export const stat = (label, value, note) => h("div.card.stat", h("span.note", label), h("strong", value), h("span.note", note));

export const meter = (share) => h("span.meter", h("span", { style: { width: `${100 * share}%` } }));

export const badge = (letter, title) => (letter ? h(`span.grade.grade-${letter}`, { title }, letter) : h("span.note", "–"));

// table makes a sortable table. A column has a name, a value to sort by, and
// optionally show, for its cell; text aligns it left, and wide lets it grow.
export function table(columns, rows, { sort = 0, limit = 10 } = {}) {
  const root = h("div.scroll");
  let down = true;
  const cell = (c) => (c.wide ? ".wide" : c.text ? "" : ".number");
  function draw() {
    const { value } = columns[sort];
    const order = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b) * (down ? -1 : 1);
    const sorted = rows.toSorted((a, b) => order(value(a), value(b)));
    const heading = (c, i) => {
      const onclick = () => {
        [down, sort] = [i === sort ? !down : !(c.text || c.wide), i];
        draw();
        root.querySelectorAll("th button")[i].focus();
      };
      return h("th" + cell(c), { "aria-sort": i === sort ? (down ? "descending" : "ascending") : null }, h("button", { onclick, title: c.title }, c.name));
    };
    const more = () => {
      limit += 100;
      draw();
    };
    root.replaceChildren(
      h("table", h("thead", h("tr", columns.map(heading))),
        h("tbody", sorted.slice(0, limit).map((row) => h("tr", columns.map((c) => h("td" + cell(c), (c.show ?? c.value)(row))))))),
      rows.length > limit ? h("button.more", { onclick: more }, `Show more (${count(rows.length - limit)} left)`) : "");
  }
  draw();
  return root;
}
