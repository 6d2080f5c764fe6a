// The program's source, with a metric's values by line and the calls that each line makes.
import { valueCell } from "#call_pane";
import { chosenNode } from "#calls";
import {
  baseName,
  childrenOf,
  frameOf,
  frames,
  groupBy,
  heaviest,
  inOrder,
  outermost,
  page,
  parents,
  places,
  stackOf,
  withLoops,
} from "#data";
import { button, fill, h } from "#dom";
import { basesOf, byPath, chosenMetric, remembered, sumOver, valueOf } from "#metrics";
import { frameLabel } from "#palette";
import { change } from "#state";

const sources = new Map(page.sources.map((source) => [page.strings[source.file], source]));
const mostLinesAround = 150;
const mostCallsALine = 6;

/** The text that the page has of a file, by line. */
const linesOf = remembered((/** @type {string} */ file) => {
  const blocks = sources.get(file)?.blocks ?? [];
  return new Map(blocks.flatMap(([first, lines]) => lines.map((text, i) => [first + i, text])));
});

const keywords =
  "if|else|elif|for|while|do|return|switch|case|break|continue|static|const|void|int|long|" +
  "double|float|char|bool|struct|class|auto|def|in|with|try|except|call|subroutine|function|" +
  "end|then|real|integer|inline|unsigned|size_t|template";

/** @param {string} text @param {string} file */
function highlight(text, file) {
  const isFortran = /\.f\w*$/i.test(file);
  const comment = isFortran ? "!.*" : /\.py\w?$/.test(file) ? "#.*" : "//.*|/\\*.*?(?:\\*/|$)";
  const token = new RegExp(`(${comment})|("(?:\\\\.|[^"\\\\])*")|\\b(${keywords})\\b`, "g");
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(token)) {
    const kind = match[1] ? "comment" : match[2] ? "string" : "keyword";
    pieces.push(text.slice(done, match.index), h("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return h("code", {}, pieces, text.slice(done));
}

/** @param {string} file @param {number} line @param {boolean} isMarked
 * @param {import("#dom").Child[]} cells */
function sourceLine(file, line, isMarked, cells) {
  const code = highlight(linesOf(file).get(line) ?? "", file);
  const attributes = { class: isMarked ? "source-line marked" : "source-line", "data-line": line };
  return h("div", attributes, cells, h("span", "number", `${line}`), code);
}

/** The lines around one, as far as the page has them without a gap.
 * @param {string} file @param {number} line @param {number} reach */
function around(file, line, reach) {
  const lines = linesOf(file);
  let [first, last] = [line, line];
  while (first > line - reach && lines.has(first - 1)) first--;
  while (last < line + reach && lines.has(last + 1)) last++;
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}

/** A few lines around a path's, if the page has them. @param {number} path @param {number} reach */
export function excerpt(path, reach) {
  const { file, line } = frameOf(path);
  if (!linesOf(file).has(line)) return undefined;
  const lines = around(file, line, reach).map((at) => sourceLine(file, at, at === line, []));
  return h("div", "source excerpt", lines);
}

const pathsIn = remembered((/** @type {string} */ file) =>
  groupBy(
    inOrder.filter((path) => frameOf(path).line > 0 && frameOf(path).file === file),
    (path) => frameOf(path).line,
  ),
);

/** The paths in each loop of a file, by the loop's line. */
const loopsIn = remembered((/** @type {string} */ file) => {
  /** @type {Map<number, number[]>} */
  const loops = new Map();
  for (const path of inOrder.filter((one) => frameOf(one).around))
    for (const number of withLoops(path).slice(1)) {
      const { file: home, line } = frames[number];
      if (home === file && !loops.get(line)?.push(path)) loops.set(line, [path]);
    }
  return loops;
});

/** @param {number[]} paths @param {"inclusive" | "exclusive"} kind */
function cellOf(paths, kind) {
  const metric = chosenMetric();
  const counted = kind === "inclusive" ? outermost(paths) : paths;
  const value = paths.length && valueOf(metric, (base) => sumOver(byPath(base)[kind], counted));
  return valueCell(metric, value, true);
}

/** @param {number[]} paths of one line @param {string} text of that line */
function callsFrom(paths, text) {
  const { weight } = byPath(basesOf(chosenMetric())[0]);
  const callees = groupBy(
    paths.flatMap(childrenOf).filter((path) => weight[path] > 0),
    (path) => `${frameOf(path).kind} ${frameOf(path).name}`,
  );
  const sorted = [...callees.values()].sort((a, b) => sumOver(weight, b) - sumOver(weight, a));
  // A lone call of something that has no source would only repeat its line.
  const lone = sorted.length === 1 && frameOf(sorted[0][0]);
  if (lone && !lone.line && text.includes(lone.name)) return [];
  return sorted.slice(0, mostCallsALine).map((group) => {
    const main = heaviest(group, (path) => weight[path]);
    const label = h("span", {}, frameLabel(frameOf(main), false));
    return h(
      "div",
      "source-line call",
      [cellOf(inTreeOrder(group), "inclusive"), h("span", "cell wide"), h("span", "number")],
      h("code", {}, `${/^\s*/.exec(text)?.[0]}  ↳ `),
      button(label, () => change({ path: `${main}`, up: "0", search: "" }), { class: "link" }),
    );
  });
}

/** @param {number[] | undefined} paths in the loop of a line @param {string} text of that line */
function loopTotal(paths, text) {
  if (!paths || !(sumOver(byPath(basesOf(chosenMetric())[0]).weight, paths) > 0)) return [];
  const cells = [cellOf(paths, "inclusive"), h("span", "cell wide"), h("span", "number")];
  const words = h("code", "kind-loop", `${/^\s*/.exec(text)?.[0]}  ↻ the whole loop`);
  return [h("div", "source-line loop", cells, words)];
}

/** @param {number[]} paths */
const inTreeOrder = (paths) => paths.sort((a, b) => places[a] - places[b]);

/** The path itself if it has a line; else a line of the same call, or 0. @param {number} path */
function withLine(path) {
  const { line, name } = frameOf(path);
  if (line) return path;
  const { weight } = byPath(basesOf(chosenMetric())[0]);
  const lines = childrenOf(parents[path]).filter(
    (p) => frameOf(p).line && frameOf(p).name === name,
  );
  return heaviest(lines, (one) => weight[one]) ?? 0;
}

/** @param {number} path */
function whyNoLine(path) {
  const { file } = frameOf(path);
  if (page.comparison && file)
    return `${baseName(file)} may differ between the runs, so its lines are not compared.`;
  return "No source line is known here. Programs compiled with -g have them.";
}

/** @returns {import("#dom").View} */
export function sourcePane() {
  const title = h("header");
  const body = h("div", { id: "source", class: "source", tabindex: 0, "aria-label": "Source" });
  const names = ["inclusive", "exclusive"].map((name) => h("span", "cell wide", name));
  const head = h("div", "columns", names, h("span", "label", "over all call paths"));
  let shownPath = 0;

  function update() {
    const metric = chosenMetric();
    const { shown } = chosenNode().mainPath(metric);
    const stack = stackOf(shown).map(withLine).filter(Boolean);
    const hasMoved = page.comparison && frameOf(shown).file && !withLine(shown);
    const path = hasMoved ? 0 : (stack.find((up) => frameOf(up).kind !== "runtime") ?? stack[0]);
    head.hidden = !path;
    if (!path) {
      fill(title, h("h2", {}, "Source"));
      return fill(body, h("p", "empty", shown ? whyNoLine(shown) : "Select a function."));
    }
    const { name } = frameOf(path);
    const loop = chosenNode().isLoop && chosenNode().frame.line ? chosenNode().frame : undefined;
    const { file, line } = loop ?? frameOf(path);
    const byLine = pathsIn(file);
    const own = [...byLine].filter(([, paths]) => paths.some((p) => frameOf(p).name === name));
    const hasText = linesOf(file).has(line);
    const weighs = (/** @type {number[]} */ paths) =>
      basesOf(metric).some((base) => sumOver(byPath(base).weight, paths) > 0);
    const lines = hasText
      ? around(file, line, mostLinesAround)
      : [...new Set(own.flatMap(([, paths]) => (weighs(paths) ? paths.flatMap(withLoops) : [])))]
          .filter((number) => frames[number].file === file)
          .map((number) => frames[number].line)
          .sort((a, b) => a - b)
          .filter((at, i, all) => at !== all[i - 1]);
    const why = sources.get(file)?.missing ?? "it was left out";
    fill(
      title,
      h("h2", { title: file }, baseName(file)),
      h("span", "label", frameLabel(frameOf(path), false)),
      name !== frameOf(shown).name && h("span", "hint", `which leads to ${frameOf(shown).name}`),
      !hasText && h("span", "hint", `The page lacks this file's text: ${why}.`),
    );
    fill(
      body,
      lines.flatMap((at) => {
        const paths = byLine.get(at) ?? [];
        const cells = [cellOf(paths, "inclusive"), cellOf(paths, "exclusive")];
        const text = linesOf(file).get(at) ?? "";
        const below = [...loopTotal(loopsIn(file).get(at), text), ...callsFrom(paths, text)];
        return [sourceLine(file, at, at === line, cells), ...below];
      }),
    );
    const marked = body.querySelector(".marked");
    if (marked instanceof HTMLElement && (path !== shownPath || loop || !body.scrollTop))
      body.scrollTop = marked.offsetTop - body.clientHeight / 2.5;
    shownPath = path;
  }

  return { element: h("section", "pane source-pane", title, head, body), update };
}
