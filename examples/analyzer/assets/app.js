import { card, h, plural, sessionURL, when } from "./dom.js";
import { findings, overview, sessions } from "./overview.js";
import { xray } from "./xray.js";

const main = document.querySelector("main"), period = document.querySelector("#period"), form = document.querySelector("#search");
let loaded; // the report, as a promise
let visit = 0;

async function get(path, query) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// highlight marks the matches of a hit, whose offsets are in bytes.
function highlight({ snippet, matches }) {
  const bytes = new TextEncoder().encode(snippet), cuts = [0, ...(matches ?? []).flat(), bytes.length];
  return cuts.slice(1).map((end, i) => h(i % 2 ? "mark" : "span", new TextDecoder().decode(bytes.subarray(cuts[i], end))));
}

async function search(q) {
  form.q.value = q;
  const hits = await get("search", { q, since: period.value }), shown = hits.slice(0, 50);
  return card(`${plural(shown.length, "result")} for “${q}”`, hits.length > shown.length && "There are more: add a word to narrow them", shown.map((hit) => h("a.hit", { href: sessionURL(hit.session, hit.seq) },
    h("div.heading", h("h3", hit.title || hit.session), h("span.note", `${hit.label} · ${when(hit.time)}`)), h("p", highlight(hit)))));
}

async function page(name, argument, seq) {
  if (name === "search") return search(argument);
  const report = await (loaded ??= get("report", { since: period.value }));
  if (name === "session") return xray(await get("xray", { session: argument }), report.findings, Number(seq));
  if (!report.sessions.length) return h("p.empty", period.value ? "Nothing was logged in this period." : "No sessions were found. Name a folder of logs, or try analyzer serve -demo.");
  return (name === "sessions" ? sessions : name === "findings" ? findings : overview)(report);
}

async function show() {
  const mine = ++visit;
  form.reset();
  const [, name = "", ...rest] = location.hash.split("/");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name === "session" ? "sessions" : name}` ? "page" : null;
  main.replaceChildren(h("p.empty.waiting", name === "search" ? "Searching. The first search builds an index…" : "Reading the logs…"));
  let content;
  try {
    content = await page(name, ...rest.map(decodeURIComponent));
  } catch (error) {
    loaded = null;
    content = h("p.empty.bad", { role: "alert" }, error.message);
  }
  if (mine !== visit) return;
  main.replaceChildren(h("div.page", content));
  scrollTo(0, 0);
}

period.addEventListener("change", () => {
  loaded = null;
  show();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = `#/search/${encodeURIComponent(form.q.value)}`;
});
addEventListener("hashchange", show);
show();
