import { contextChart } from "./charts.js";
import { badge, card, cost, count, dollars, duration, h, meter, plural, sessionURL, sum, table, tokens, when } from "./dom.js";
import { about } from "./overview.js";

const phases = ["planning", "exploring", "executing", "verifying", "refining"];

function row(a) {
  const price = a.context ? (a.unpriced ? "unpriced" : dollars(a.cost_usd)) : "";
  const node = h(`details.action.${a.kind}`,
    h("summary",
      h("span.note", when(a.time, { timeStyle: "medium" })),
      h("span.phase.note", a.phase && [h(`span.dot.${a.phase}`), a.phase]),
      h("span.what", h(a.error ? "b.bad" : "b", a.kind === "call" ? a.name : { reply: "model", prompt: "user" }[a.kind] ?? a.kind),
        a.error && h("span.flag", "failed"), a.cache_break && h("span.flag", `cache lost: ${a.cache_break}`), h("span", a.summary)),
      h("span.number.note", a.seconds ? duration(a.seconds) : ""),
      h("span.number.note", a.context ? count(a.context) : ""),
      h("span.number", price)));
  const fill = () => node.append(h("div.detail", a.kind !== "call" && a.name && h("div.note", a.name), a.input && h("pre", a.input), a.output && h("pre", a.output)));
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

function gradeCard({ letter, score, parts }) {
  return letter && card(["Grade ", badge(letter)], `${score} of 100`, h("div.parts", parts.map((p) => h("div",
    h("div.heading", h("span", p.name, h("span.note", ` × ${p.weight}`)), h("span.number", p.score, meter(p.score / 100))), h("div.note", p.basis)))));
}

function findingsCard(findings) {
  return findings.length > 0 && card("Findings", null, findings.map((f) => h("div.tip",
    h("div.heading", h("p", h("b", f.title), ". ", f.evidence), about(f.cost_usd)), h("p.note", f.recommendation))));
}

function subagentsCard(subagents) {
  return subagents && card("Sub-agents", "Counted above; their actions are in their own logs", table([
    { name: "Task", wide: true, value: (s) => s.title, show: (s) => h("a", { href: sessionURL(s.id) }, s.title || s.id) },
    { name: "Agent", text: true, value: (s) => s.agent },
    { name: "Tokens", value: tokens, show: (s) => count(tokens(s)) },
    { name: "Cost", value: (s) => s.cost_usd, show: (s) => cost(s) },
  ], subagents, { sort: 3 }));
}

export function xray({ id, session, actions }, findings, seq) {
  const sub = session.subagents?.find((s) => s.id === id), s = sub ?? session;
  const rows = new Map(actions.map((a) => [a, row(a)]));
  const reveal = (a) => {
    rows.get(a).open = true;
    rows.get(a).scrollIntoView({ block: "center" });
  };
  const target = seq && (actions.find((a) => a.seq === seq) ?? actions.find((a) => a.seq > seq));
  if (target) requestAnimationFrame(() => reveal(target));

  const requests = actions.filter((a) => a.kind === "reply" && a.context);
  const legend = phases.map((phase) => {
    const own = actions.filter((a) => a.phase === phase), spent = sum(own, (a) => a.cost_usd);
    return own.length > 0 && h("span", h(`span.dot.${phase}`), phase, h("span.note", ` ${spent ? dollars(spent) + ", " : ""}${duration(sum(own, (a) => a.seconds))}`));
  });
  const facts = sub
    ? [`Sub-agent ${sub.agent} of `, h("a", { href: sessionURL(session.id) }, session.title || session.id)]
    : [when(s.start), s.source, s.model, s.project, id].filter(Boolean).join(" · ");
  const chart = requests.length > 0 && card("Context size", "Tokens in each request; a dot marks a lost cache", contextChart(requests, reveal), h("div.legend", legend));
  return [
    h("div.title", h("div", h("h1", s.title || id), h("div.note", facts)),
      h("div.number", h("h1", cost(s)), h("div.note", `${count(tokens(s))} tokens, ${plural(s.requests, "request")}`))),
    sub || !s.grade.letter || !chart ? [chart, !sub && gradeCard(s.grade)] : h("div.split", chart, gradeCard(s.grade)),
    findingsCard(findings.filter((f) => f.session === id)),
    !sub && subagentsCard(s.subagents),
    card("Timeline", "Time taken, context and cost; open a row for its text", [...rows.values()]),
  ].filter(Boolean);
}
