// The first view: how efficient the run was, and what to change. The sentences are the summary's.
import { frameOf, groupBy, hasTimeline, page, stackOf, title, whenRead } from "#data";
import { bar, button, h, swatch } from "#dom";
import { seconds, share } from "#format";
import { frameLabel } from "#palette";
import { excerpt } from "#source";
import { goToPath } from "#state";
import { goToLongestWait } from "#timeline_moves";

/** @typedef {import("#data").Verdict} Verdict */

const factors = [
  ["Load balance", "Is the work even?"],
  ["Serialisation", "Do they work at the same time?"],
  ["Transfer", "Is communication cheap?"],
];
const useColours = ["c1", "wait", "mpi", "c3", "io", "idle", "sync", "other"];

/** @param {string} heading @param {...(import("#dom").Child | import("#dom").Child[])} body */
const card = (heading, ...body) => h("section", "card", h("h2", {}, heading), ...body);

/** @param {number[]} figures @param {string} weakest */
function efficiencyCard([whole, ...parts], weakest) {
  const least = Math.min(...parts);
  const rows = parts.map((part, i) =>
    h(
      "div",
      { class: "factor", title: factors[i][1] },
      [h("span", {}, factors[i][0]), h("b", {}, share(part, 1))],
      bar(part, weakest && part === least ? "wait" : "c1"),
    ),
  );
  const figure = h("b", { id: "efficiency" }, share(whole, 1));
  const ring = h("div", { class: "ring", style: `--part:${100 * whole}%` }, figure);
  const body = h("div", "efficiency", ring, h("div", "factors", rows));
  return card("Parallel efficiency", body, weakest && h("p", {}, weakest));
}

/** @param {Verdict} verdict */
function usesCard({ uses, total }) {
  const shown = uses
    .map(([name, time], i) => ({ name, time, colour: useColours[i] ?? "other" }))
    .filter(({ time }) => time >= 0.0005 * total && time > 0);
  const parts = shown.map(({ name, time, colour }) => {
    const style = `flex:${time / total};background-color:var(--${colour})`;
    return h("span", { class: colour, title: name, style });
  });
  const legend = shown.map(({ name, time, colour }) =>
    h("li", {}, swatch(colour), h("span", {}, name), h("b", {}, share(time, total))),
  );
  return card("How the time is spent", h("div", "uses", parts), h("ul", "uses-legend", legend));
}

/** Sets a finding's function and places in the type of code. @param {string} text
 * @param {number[]} paths */
function withCode(text, paths) {
  const frames = paths.flatMap((path) => stackOf(path).slice(0, 2)).map(frameOf);
  const words = frames.flatMap(({ name, position }) => [name, position]).filter(Boolean);
  if (!words.length) return [text];
  const escaped = words
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(?<=^|\\s)(${escaped.join("|")})(?=$|[\\s,])`));
  return pieces.map((piece, i) => (i % 2 ? h("code", {}, piece) : piece));
}

/** @param {import("#data").Finding} finding */
function findingCard({ text, gain, seconds: cost, path, source, waitingPath }) {
  const [first, ...details] = text.trim().split(/\n\s*/);
  const paths = [path, source, waitingPath];
  const [cause, evidence] = first
    .slice(first.indexOf("  "))
    .trim()
    .split(/(?= {2}\([^()]*samples?\)$)/);
  const items = details.map((line) => h("li", {}, withCode(line, paths)));
  if (gain) items.push(h("li", "gain", gain[0].toUpperCase() + gain.slice(1)));
  const actions = [
    path > 0 && button("Show in the call tree", () => goToPath(path), { class: "to-calls" }),
    hasTimeline &&
      waitingPath > 0 &&
      button("Show its longest wait", () => whenRead(() => goToLongestWait(waitingPath)), {
        class: "to-wait",
      }),
  ];
  const words = [
    h("h3", {}, withCode(cause, paths), h("span", "hint", evidence)),
    h("ul", {}, items),
  ];
  return h(
    "article",
    "card finding",
    h("div", "cost", h("b", {}, seconds(cost)), h("span", "hint", "of waiting")),
    h("div", "stack", words, excerpt(source || path, 3), h("div", "line", actions)),
  );
}

/** @param {Verdict} verdict */
function hotSpotsCard({ hotSpots, total, critical }) {
  /** @param {number} part @param {number} whole @param {string} colour */
  const cell = (part, whole, colour) =>
    h("td", {}, h("div", "share", bar(part / whole, colour), h("b", {}, share(part, whole))));
  const rows = hotSpots
    .filter((spot, i) => i === 0 || spot.seconds >= 0.005 * total)
    .map((spot) => {
      const name = h("span", {}, frameLabel(frameOf(spot.path), false));
      const link = button(name, () => goToPath(spot.path), { class: "link" });
      return h(
        "tr",
        {},
        h("td", "label", link, h("span", "position", ` ${spot.where}`)),
        cell(spot.seconds, total, "c1"),
        critical > 0 && cell(spot.critical, critical, "c2"),
      );
    });
  const heads = ["Function", "Of all time", critical > 0 && "Of the critical path"];
  const head = h(
    "tr",
    {},
    heads.map((name) => name && h("th", {}, name)),
  );
  return rows.length > 0 && card("Where the time goes", h("table", "spots", head, rows));
}

/** @param {string} text */
const printed = (text) => text.trim() && h("pre", "card", text.replace(/^\n+|\s+$/g, ""));

/** @param {string} heading @param {string[]} notes */
const notesCard = (heading, notes) =>
  notes.length > 0 &&
  card(
    heading,
    notes.map((note) => h("p", "note", note)),
  );

/** @param {Verdict} verdict */
function verdictParts(verdict) {
  const { headline, efficiency, findings, noFinding } = verdict;
  const facts = headline.startsWith(`${page.title}: `)
    ? headline.slice(page.title.length + 2)
    : headline;
  return [
    h("p", "lead", facts),
    h("div", "pair", efficiency && efficiencyCard(efficiency, verdict.weakest), usesCard(verdict)),
    printed(verdict.hang),
    notesCard("Where it ran", verdict.troubles),
    (findings.length > 0 || noFinding.trim()) && h("h2", "chapter", "What causes the waiting"),
    ...findings.map(findingCard),
    noFinding.trim() && h("p", "card", noFinding.trim()),
    hotSpotsCard(verdict),
    printed(verdict.files),
    notesCard("Good to know", verdict.notes),
  ];
}

/** @param {import("#data").Comparison} comparison */
function comparisonParts({ runs, verdict, columns, changes, notes }) {
  const largest = Math.max(...changes.map(({ size }) => Math.abs(size)));
  /** @param {import("#data").Change} one */
  const row = ({ path, what, where, change, percent, before, after, size }) =>
    h(
      "tr",
      { title: what + where },
      h(
        "td",
        "label",
        button(what, () => goToPath(path), { class: "link" }),
        h("span", "position", where),
      ),
      h("td", {}, bar(Math.abs(size) / largest, size > 0 ? "wait" : "c1")),
      [h("b", {}, change), percent, before, after].map((value) => h("td", "figure", value)),
    );
  const heads = ["", "", columns[0], "", columns[1], columns[2]];
  const tables = [...groupBy(changes, ({ table }) => table)].map(([heading, rows]) => {
    const head = heads.map((name, i) => h("th", i > 1 ? "figure" : "", name));
    return card(heading, h("table", "spots changes", h("tr", {}, head), rows.map(row)));
  });
  const sentences = verdict.trim().split("\n");
  return [
    ...["Before", "After"].map((side, i) => h("p", "lead", h("b", {}, `${side} `), runs[i])),
    h(
      "section",
      "card outcome",
      sentences.map((sentence) => h("p", {}, sentence)),
    ),
    ...tables,
    notesCard("Good to know", notes),
  ];
}

/** @returns {import("#dom").View} */
export function verdictView() {
  const parts = page.comparison
    ? comparisonParts(page.comparison)
    : page.verdict && verdictParts(page.verdict);
  const body = h("div", "document", h("h1", {}, title), parts);
  return { element: h("div", "scrolls", body), update() {} };
}
