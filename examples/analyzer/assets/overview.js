import { spendChart } from "./charts.js";
import { badge, card, cost, count, dollars, duration, folder, h, meter, most, percent, plural, sessionURL, stat, sum, table, tokens, when } from "./dom.js";

const named = (map) => Object.entries(map).map(([name, row]) => ({ name, ...row }));
const estimate = (d) => (d ? dollars(d) : "–");
const nameColumn = (name, short = (s) => s) => ({ name, wide: true, value: (r) => r.name, show: (r) => h("span", { title: r.name }, short(r.name)) });
const tokenColumn = { name: "Tokens", value: tokens, show: (r) => count(tokens(r)) };

function costColumn(rows, show = cost) {
  const peak = most(rows, (r) => r.cost_usd) || 1;
  return { name: "Cost", value: (r) => r.cost_usd, show: (r) => [show(r), meter(r.cost_usd / peak)] };
}

function spendCard(title, heading, map, short) {
  const rows = named(map);
  return rows.length > 0 && card(title, null, table([nameColumn(heading, short), tokenColumn, costColumn(rows)], rows, { sort: 2, limit: 6 }));
}

function modelsCard(report) {
  const rows = named(report.models), ifLeading = (show) => (m) => (m.sessions ? show(m) : "–");
  return card("Models", "A session belongs to the model that spent the most in it", table([
    nameColumn("Model"),
    { name: "Requests", value: (m) => m.requests, show: (m) => count(m.requests) },
    tokenColumn,
    { name: "Sessions", value: (m) => m.sessions },
    { name: "Cost each", value: (m) => m.cost_per_session_usd, show: ifLeading((m) => cost(m, m.cost_per_session_usd)) },
    { name: "Errors each", value: (m) => m.errors_per_session, show: ifLeading((m) => m.errors_per_session.toFixed(1)) },
    { name: "Grade", value: (m) => m.score, show: (m) => badge(m.grade, m.score) },
    costColumn(rows),
  ], rows, { sort: 7 }));
}

function toolsCard(report) {
  const rows = named(report.tools), time = (name, key) => ({ name, value: (t) => t[key], show: (t) => duration(t[key]) });
  const errors = (t) => (t.errors ? h(t.errors / t.calls >= 0.1 ? "span.bad" : "span", `${count(t.errors)} (${percent(t.errors / t.calls)})`) : "–");
  return rows.length > 0 && card("Tools", "Cost is an estimate, of writing each call and keeping it in the context", table([
    nameColumn("Tool"),
    { name: "Calls", value: (t) => t.calls, show: (t) => count(t.calls) },
    { name: "Errors", value: (t) => t.errors, show: errors },
    time("Median", "median_seconds"), time("p95", "p95_seconds"), time("Time", "seconds"),
    { name: "Tokens", value: (t) => t.tokens, show: (t) => count(t.tokens) },
    costColumn(rows, (t) => estimate(t.cost_usd)),
  ], rows, { sort: 7 }));
}

function cacheCard(report) {
  const rows = named(report.cache_breaks);
  return rows.length > 0 && card("What broke the cache", plural(report.compactions.count, "compaction"), table([
    nameColumn("Cause"),
    { name: "Times", value: (b) => b.count },
    { name: "Tokens", value: (b) => b.tokens, show: (b) => count(b.tokens) },
    costColumn(rows, (b) => estimate(b.cost_usd)),
  ], rows, { sort: 3 }));
}

function recoveriesCard(report) {
  const rows = Object.entries(report.recoveries).flatMap(([name, stages]) => Object.entries(stages).map(([stage, calls]) => ({ name, stage, calls })));
  return rows.length > 0 && card("Parser recoveries", "Broken calls that were mended", table([
    nameColumn("Model"), { name: "Stage", text: true, value: (r) => r.stage }, { name: "Calls", value: (r) => r.calls },
  ], rows, { sort: 2 }));
}

// byKind groups findings, the costliest kind first.
function byKind(findings) {
  return [...Map.groupBy(findings, (f) => f.kind).values()]
    .map((cases) => ({ cases, title: cases[0].title, cost: sum(cases, (f) => f.cost_usd ?? 0) }))
    .sort((a, b) => b.cost - a.cost);
}

export const about = (d) => d >= 0.005 && h("span.price", `≈ ${dollars(d)}`);

function footnote({ totals, read }) {
  const notes = [`From ${plural(read.files, "file")}. Costs are at list prices; under a subscription they are equivalents, not bills.`];
  if (totals.unpriced_tokens) notes.push(`${count(totals.unpriced_tokens)} tokens are unpriced, and + marks a cost that lacks some.`);
  if (read.broken_lines || read.skipped_files.length) notes.push(`Skipped ${plural(read.broken_lines, "broken line")} and ${plural(read.skipped_files.length, "other file")}.`);
  if (read.orphaned_forks) notes.push(`The origin of ${plural(read.orphaned_forks, "Codex fork")} is not among these logs, so usage copied from it may be counted.`);
  return h("p.note", notes.join(" "));
}

export function overview(report) {
  const t = report.totals, kinds = byKind(report.findings);
  const [title, chart] = spendChart(report.days);
  const advice = (k) => h("a.tip", { href: "#/findings" }, h("div.heading", h("h3", k.title), about(k.cost)), h("p.note", k.cases[0].recommendation));
  return [
    h("div.stats",
      stat("Spend", cost(t), `${plural(report.sessions.length, "session")}, ${plural(t.requests, "request")}`),
      stat("Tokens", count(tokens(t)), `${count(t.output)} output, ${count(t.input)} uncached input`),
      stat("Cache hit rate", percent(report.cache_hit_rate), `${count(t.cache_read)} read, ${count(t.cache_write)} written`),
      stat("Time in models", duration(report.model_seconds), `and ${duration(report.tool_seconds)} in tools`)),
    h("div.split", card(title, null, chart),
      card("What to change", h("a", { href: "#/findings" }, plural(report.findings.length, "finding")),
        kinds.length ? kinds.slice(0, 3).map(advice) : h("p.note", "Nothing stands out."))),
    modelsCard(report),
    toolsCard(report),
    h("div.pair", spendCard("Projects", "Project", report.projects, folder), spendCard("Sub-agents", "Sub-agent", report.subagents), cacheCard(report), recoveriesCard(report)),
    footnote(report),
  ];
}

export function sessions(report) {
  const list = h("div"), all = report.sessions;
  const columns = [
    { name: "Session", wide: true, value: (s) => s.title || s.id, show: (s) => [
      h("a", { href: sessionURL(s.id) }, s.title || s.id),
      h("div.note", [folder(s.project), s.source, s.model].filter(Boolean).join(" · "))] },
    { name: "Started", value: (s) => Date.parse(s.start), show: (s) => when(s.start) },
    { name: "Calls", value: (s) => s.calls },
    { name: "Errors", value: (s) => s.errors },
    { name: "Peak context", value: (s) => s.peak_context, show: (s) => count(s.peak_context) },
    { name: "Grade", value: (s) => (s.grade.letter ? s.grade.score : -1),
      show: (s) => badge(s.grade.letter, s.grade.parts.map((p) => `${p.name} ${p.score}: ${p.basis}`).join("\n")) },
    costColumn(all),
  ];
  const draw = (filter) => list.replaceChildren(table(columns,
    all.filter((s) => [s.title, s.id, s.project, s.source, s.model].join("\n").toLowerCase().includes(filter)), { sort: 6, limit: 100 }));
  draw("");
  const oninput = (e) => draw(e.target.value.toLowerCase());
  return card(plural(all.length, "session"), h("input", { type: "search", placeholder: "Filter by title, project or model", "aria-label": "Filter", oninput }), list);
}

function findingCards(findings, titles) {
  const evidence = (f) => h("li",
    h("div", f.session && [h("a", { href: sessionURL(f.session) }, titles.get(f.session) || f.session), h("br")], f.evidence), about(f.cost_usd));
  return byKind(findings).map((k) => card(k.title, about(k.cost), [...Map.groupBy(k.cases, (f) => f.recommendation)].map(([advice, cases]) => [
    h("ul.evidence", cases.slice(0, 5).map(evidence)),
    cases.length > 5 && h("details", h("summary.note", `${count(cases.length - 5)} more`), h("ul.evidence", cases.slice(5).map(evidence))),
    h("p.advice", advice),
  ])));
}

export function findings(report) {
  const titles = new Map(report.sessions.flatMap((s) => [s, ...(s.subagents ?? [])]).map((s) => [s.id, s.title]));
  if (!report.findings.length) return h("p.empty", "Nothing stands out in these sessions.");
  return [findingCards(report.findings, titles), h("p.note", "Costs are estimates, and those of different findings may overlap.")];
}
