import { cost, count, dollars, h, most, plural, svg, tokens, when } from "./dom.js";

const height = 210, left = 52, top = 12, bottom = height - 24;

// chart draws columns of equal width over a labelled axis, again whenever its
// width changes. A bar has a value, a class, a tip, and perhaps a label, a mark
// and onclick.
function chart(title, bars, format) {
  const peak = most(bars, (b) => b.value) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(peak / 4));
  const step = magnitude * [1, 2, 2.5, 5, 10].find((m) => m * magnitude * 4 >= peak * 0.999);
  const lines = Math.ceil((peak * 0.999) / step);
  const y = (value) => bottom - ((bottom - top) * value) / (step * lines);
  const root = h("div.chart");
  new ResizeObserver(() => {
    const width = root.clientWidth, slot = (width - left) / bars.length;
    if (!width) return;
    const thickness = Math.min(56, slot > 4 ? slot * 0.78 : slot), every = Math.ceil(84 / slot);
    const grid = Array.from({ length: lines + 1 }, (_, i) => [
      svg("line.rule", { x1: left, x2: width, y1: y(i * step), y2: y(i * step) }),
      svg("text", { x: left - 8, y: y(i * step) + 4, "text-anchor": "end" }, format(i * step)),
    ]);
    const column = (b, i) => {
      const x = left + (i + 0.5) * slot;
      return svg(b.onclick ? "g.column.link" : "g.column", b.onclick && { onclick: b.onclick }, svg("title", b.tip),
        svg("rect.hover", { x: x - slot / 2, y: top, width: slot, height: bottom - top }),
        svg(`rect.${b.class}`, { x: x - thickness / 2, y: y(b.value), width: thickness, height: bottom - y(b.value), rx: thickness > 8 ? 2 : 0 }),
        b.mark && svg("circle.mark", { cx: x, cy: y(b.value) - 6, r: 3.5 }),
        i % every === 0 && x < width - 24 && b.label !== bars[i - every]?.label && svg("text", { x, y: height - 6, "text-anchor": "middle" }, b.label));
    };
    root.replaceChildren(svg("svg", { width, height, role: "img", "aria-label": title }, grid, bars.map(column)));
  }).observe(root);
  return root;
}

// spendChart has a column for each day, idle ones too, or for each month or
// year if there would be too many. It shows tokens if nothing is priced.
export function spendChart({ unknown: _, ...days }) {
  if (!Object.keys(days).length) return ["Spend", h("p.note", "These logs record no dated usage.")];
  const paid = Object.keys(days).filter((d) => days[d].cost_usd > 0), priced = paid.length > 0;
  const dates = (priced ? paid : Object.keys(days)).sort(), [first, last] = [dates[0], dates.at(-1)].map((d) => new Date(d));
  const span = (last - first) / 864e5;
  const [unit, length] = span <= 120 ? ["day", 10] : span <= 3650 ? ["month", 7] : ["year", 4];
  const buckets = new Map();
  for (const d = first; d <= last; d.setUTCDate(d.getUTCDate() + 1)) {
    const date = d.toISOString().slice(0, 10), key = date.slice(0, length);
    if (!buckets.has(key)) buckets.set(key, { cost_usd: 0, unpriced_tokens: 0, requests: 0, tokens: 0 });
    const b = buckets.get(key), s = days[date];
    if (!s) continue;
    b.cost_usd += s.cost_usd;
    b.unpriced_tokens += s.unpriced_tokens;
    b.requests += s.requests;
    b.tokens += tokens(s);
  }
  const title = `${priced ? "Spend" : "Tokens"} by ${unit}`;
  const options = { day: { month: "short", day: "numeric" }, month: { month: "short", year: "numeric" }, year: { year: "numeric" } }[unit];
  const bars = [...buckets].map(([key, b]) => ({
    value: priced ? b.cost_usd : b.tokens,
    class: "spend",
    label: new Date(key).toLocaleDateString("en", { ...options, timeZone: "UTC" }),
    tip: `${key}: ${cost(b)}, ${count(b.tokens)} tokens, ${plural(b.requests, "request")}`,
  }));
  return [title, chart(title, bars, priced ? (d) => (Number.isInteger(d) ? "$" + count(d) : "$" + d.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 })) : count)];
}

// contextChart has a column for each request, coloured by its phase.
export function contextChart(requests, reveal) {
  const bars = requests.map((a) => ({
    value: a.context,
    class: a.phase,
    mark: Boolean(a.cache_break),
    label: when(a.time, { timeStyle: "short" }),
    tip: `${count(a.context)} tokens, ${a.unpriced ? "unpriced" : dollars(a.cost_usd)}, ${a.phase}${a.cache_break ? `; cache lost: ${a.cache_break}` : ""}`,
    onclick: () => reveal(a),
  }));
  return chart("Context size by request", bars, count);
}
