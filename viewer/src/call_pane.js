// The call tree as a table or a flame graph, with its controls.
import { callRoot, chosenNode, openHotPath, searchPaths } from "#calls";
import { bar, button, fill, h, press } from "#dom";
import { flameGraph } from "#flame";
import { amount, share } from "#format";
import { pinnedMetrics } from "#metric_pane";
import { addsUp, basesOf, byPath, chosenMetric, valueOf } from "#metrics";
import { frameLabel } from "#palette";
import { chosenPlace, fullName } from "#places";
import { Rows, unfold } from "#rows";
import { change, state } from "#state";

/** @typedef {import("#calls").CallNode} CallNode */
/** @typedef {import("#metrics").Metric} Metric */

const modes = { "top-down": "Top-down", "bottom-up": "Bottom-up", flat: "Flat", flame: "Flame" };
const mostOpenedBySearch = 3000;

/** The kind of value by which rows are ordered, and which the locations show. */
export function isInclusive() {
  return state.sort ? state.sort === "inclusive" : callRoot().mode === "top-down";
}

/** @param {CallNode} node @param {Metric} metric @param {boolean} inclusive */
const valueAt = (node, metric, inclusive) =>
  inclusive ? node.inclusive(metric) : node.exclusive(metric);

/** @param {Metric} metric @param {number} value @param {boolean} hasShare */
export function valueCell(metric, value, hasShare) {
  const name = hasShare ? "cell wide" : "cell";
  if (value === 0 || !hasShare || !addsUp(metric))
    return h("span", name, value === 0 ? "" : amount(metric, value));
  const whole = Math.abs(valueOf(metric, (base) => byPath(base).weight[0]));
  const isSigned = basesOf(metric).some((base) => byPath(base).isSigned);
  const colour = isSigned && value > 0 ? "wait" : "accent";
  const percent = !isSigned && h("span", "percent", share(value, whole));
  return h("span", name, `${amount(metric, value)} `, percent, bar(value / whole, colour));
}

export const showHotPath = () => change(openHotPath(chosenNode(), chosenMetric()));

function callTable() {
  /** @type {CallNode | undefined} */
  let revealed;
  /** Where the reader has overruled the search. @type {Map<CallNode, boolean>} */
  const overruled = new Map();
  let searched = "";
  const besides = () => pinnedMetrics().filter((metric) => metric !== chosenMetric());
  /** @type {Rows<CallNode>} */
  const rows = new Rows("calls", {
    label: (node) => [
      node.mode === "bottom-up" &&
        node.depth > 0 &&
        h("span", "hint", node.isLoop ? "inside " : "from "),
      ...frameLabel(node.frame, state.lines === "1"),
    ],
    cells: (node) => [
      ...besides().map((metric) => valueCell(metric, valueAt(node, metric, isInclusive()), false)),
      valueCell(chosenMetric(), node.inclusive(chosenMetric()), true),
      valueCell(chosenMetric(), node.exclusive(chosenMetric()), true),
    ],
    select: (node) => change(node.address(chosenMetric())),
    toggle(node, isOpen) {
      node.isOpen = isOpen;
      overruled.set(node, isOpen);
      update();
    },
  });
  const sorters = ["inclusive", "exclusive"].map((sort) =>
    button(sort, () => change({ sort }), { id: sort, class: "cell wide" }),
  );
  const otherHeads = h("span", "line");
  const head = h("div", "columns", h("span", "label", "function"), otherHeads, sorters);
  const empty = h("p", "empty");

  function update() {
    const [metric, root, selected] = [chosenMetric(), callRoot(), chosenNode()];
    const [inclusive, found] = [isInclusive(), searchPaths()];
    const shownMetrics = [metric, ...besides()];
    if (searched !== state.search) overruled.clear();
    searched = state.search;
    if (selected !== revealed) for (let up = selected.parent; up; up = up.parent) up.isOpen = true;
    revealed = selected;

    /** @param {CallNode} node @param {"matches" | "leads"} how */
    const is = (node, how) => !!found && node.shown.some((path) => found[how][path]);
    const isTopDown = root.mode === "top-down";
    const hasValue = (/** @type {CallNode} */ node) => shownMetrics.some((m) => node.weight(m) > 0);
    /** @param {CallNode} node */
    function childrenOf(node) {
      const isNarrowed = found && (node === root || (isTopDown && !overruled.has(node)));
      return node.children
        .filter((one) => !isNarrowed || is(one, "matches") || (isTopDown && is(one, "leads")))
        .filter(hasValue)
        .map((one) => ({ one, size: Math.abs(valueAt(one, metric, inclusive)) }))
        .map(({ one, size }) => ({ one, size: Number.isFinite(size) ? size : 0 }))
        .sort((a, b) => b.size - a.size)
        .map(({ one }) => one);
    }
    let opened = 0;
    /** @param {CallNode} node */
    function isOpenAt(node) {
      if (root.mode === "flat" || !node.children.some(hasValue)) return undefined;
      if (!found || !isTopDown) return node.isOpen;
      return overruled.get(node) ?? (is(node, "leads") && opened++ < mostOpenedBySearch);
    }
    const all = unfold(childrenOf(root), childrenOf, isOpenAt);
    empty.textContent = all.length ? "" : found ? "No function matches." : "It is zero here.";
    fill(
      otherHeads,
      besides().map(({ name }) => h("span", { class: "cell", title: name }, name)),
    );
    sorters.forEach((sorter, i) => press(sorter, inclusive === (i === 0)));
    rows.show(all, selected);
  }

  return { element: h("div", "stack", head, empty, rows.element), update };
}

/** @returns {import("#dom").View} */
export function callPane() {
  const [table, flame] = [callTable(), flameGraph()];
  const switches = Object.entries(modes).map(([mode, name]) =>
    button(name, () => change({ mode, up: "0", sort: "" }), { id: mode }),
  );
  const toggleLines = () => change({ lines: state.lines === "1" ? "0" : "1" });
  const lines = button("Lines", toggleLines, { id: "lines", title: "Tell source lines apart" });
  const hot = button("Hot path", showHotPath, {
    id: "hot",
    title: "Follow the heaviest calls (h)",
  });
  const search = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search functions",
    oninput: (event) => change({ search: event.target.value }),
  });
  const filter = h("div", "banner");

  function update() {
    const shown = state.mode === "flame" ? flame : table;
    table.element.hidden = shown !== table;
    flame.element.hidden = shown !== flame;
    for (const one of switches)
      press(one, one.id === (shown === flame ? "flame" : callRoot().mode));
    press(lines, state.lines === "1");
    if (search.value !== state.search) search.value = state.search;
    const place = chosenPlace();
    const isPartial = basesOf(chosenMetric()).some((base) => byPath(base).isPartial);
    const caveat = isPartial ? " Small call paths are missing: the page has only their sums." : "";
    filter.hidden = !place;
    if (place) {
      const undo = button("Show all", () => change({ where: "" }));
      fill(filter, `Only ${fullName(place)}.${caveat}`, undo);
    }
    shown.update();
  }

  const controls = h("header", {}, h("span", "switch", switches), lines, hot, search);
  const element = h("section", "pane call-pane", controls, filter, table.element, flame.element);
  return { element, update };
}
