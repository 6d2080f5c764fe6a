// The tree of metrics, and the form that derives new ones.
import { bar, button, fill, h } from "#dom";
import { amount } from "#format";
import {
  addsUp,
  allMetrics,
  chosenMetric,
  derive,
  recorded,
  sumOver,
  valueOf,
  valuesOf,
} from "#metrics";
import { chosenPlace } from "#places";
import { Rows, unfold } from "#rows";
import { change, state } from "#state";

/** @typedef {import("#metrics").Metric} Metric */
/** @typedef {{name: string, prefixes: string[]}} Heading */

/** They gather the metrics that have no parent. @type {Heading[]} */
const headings = [
  { name: "Causes of waiting", prefixes: ["delay_"] },
  { name: "Critical path", prefixes: ["critical_", "non_critical_", "inter_", "intra_"] },
  { name: "Traffic", prefixes: ["comms_", "syncs_", "bytes_", "io_", "mpi_rma_", "unmatched_"] },
];

/** @param {Metric} metric @returns {Metric | Heading | undefined} */
function parentOf(metric) {
  const parent = recorded[metric.parent];
  if (parent) return parent.hasValues ? parent : parentOf(parent);
  if (metric.formula) return undefined;
  return headings.find(({ prefixes }) => prefixes.some((start) => metric.name.startsWith(start)));
}

/** @param {Metric | Heading | undefined} item */
const childrenOf = (item) => allMetrics().filter((m) => m.hasValues && parentOf(m) === item);

/** Over the chosen locations. @param {Metric} metric */
function totalOf(metric) {
  return valueOf(metric, (base) => {
    const { totals } = valuesOf(base);
    return sumOver(totals, chosenPlace()?.locations ?? totals.keys());
  });
}

export const pinnedMetrics = () =>
  state.columns.split(",").flatMap((id) => (id && allMetrics()[Number(id)]) || []);

function formulaForm() {
  const input = h("input", {
    id: "formula",
    placeholder: "name = time / visits",
    "aria-label": "Formula of a new metric",
    autocomplete: "off",
    spellcheck: false,
  });
  const complaint = h("p", { class: "complaint", role: "alert" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      const { name } = derive(input.value, allMetrics());
      change({ formulas: `${state.formulas}\n${input.value}`.trim(), metric: name });
      input.value = complaint.textContent = "";
    } catch (error) {
      complaint.textContent = error instanceof Error ? error.message : `${error}`;
    }
  };
  return h("form", { onsubmit }, h("div", "line", input, h("button", {}, "Derive")), complaint);
}

/** @param {Metric} metric */
function describe(metric) {
  const others = pinnedMetrics().filter((pinned) => pinned !== metric);
  const isPinned = pinnedMetrics().includes(metric);
  const columns = (isPinned ? others : [...others, metric]).map(({ id }) => id).join();
  const remove = () => {
    const lines = allMetrics().flatMap((one) => (one !== metric && one.formula?.line) || []);
    change({ formulas: lines.join("\n"), metric: recorded[0].name, columns: "" });
  };
  return [
    h("p", {}, h("b", {}, metric.name), `: ${metric.meaning}`),
    button("Keep as a column", () => change({ columns }), { id: "pin", "aria-pressed": isPinned }),
    metric.formula && button("Remove", remove),
  ];
}

/** @returns {import("#dom").View} */
export function metricPane() {
  /** @type {Set<Metric | Heading>} */
  const open = new Set([recorded[0], ...headings.slice(0, 2)]);
  /** @type {Metric | Heading | undefined} */
  let selected;
  /** @type {Metric | undefined} */
  let revealed;
  /** @type {Rows<Metric | Heading>} */
  const rows = new Rows("metrics", {
    label: (item) => [h("span", "id" in item ? "name" : "heading", item.name)],
    cells(item) {
      if (!("id" in item)) return [];
      const total = totalOf(item);
      const isTime = item.unit === "seconds" && recorded[0].unit === "seconds" && addsUp(item);
      const text = item.isGauge ? "gauge" : amount(item, total);
      return [h("span", "cell", text, isTime && bar(total / totalOf(recorded[0])))];
    },
    select(item) {
      selected = item;
      change("id" in item ? { metric: item.name } : {});
    },
    toggle(item, isOpen) {
      open[isOpen ? "add" : "delete"](item);
      update();
    },
  });
  const about = h("div", "about");

  function update() {
    const metric = chosenMetric();
    if (metric !== revealed) {
      selected = revealed = metric;
      for (let up = parentOf(metric); up; up = "id" in up ? parentOf(up) : undefined) open.add(up);
    }
    const [first, ...rest] = childrenOf(undefined);
    const tops = [first, ...headings.filter((one) => childrenOf(one).length), ...rest];
    const isOpenAt = (/** @type {Metric | Heading} */ item) =>
      childrenOf(item).length ? open.has(item) : undefined;
    const wasFocused = about.contains(document.activeElement);
    fill(about, describe(metric));
    if (wasFocused) about.querySelector("button")?.focus();
    rows.show(unfold(tops.filter(Boolean), childrenOf, isOpenAt), selected);
  }

  const title = h("header", {}, h("h2", {}, "Metric"));
  const footer = h("footer", {}, about, formulaForm());
  return { element: h("section", "pane metric-pane", title, rows.element, footer), update };
}
