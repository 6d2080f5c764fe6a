// The communication matrix, and each metric's spread over ranks.
import { hasTimeline } from "#data";
import { button, fill, h } from "#dom";
import { matrixCard } from "#matrix";
import { allMetrics, sumOver, valueOf, valuesOf } from "#metrics";
import { theme } from "#palette";
import { spreadChart } from "#spread";
import { go, state } from "#state";

/** @returns {import("#dom").View} */
export function ranksView() {
  const matrix = hasTimeline ? matrixCard() : undefined;
  const grid = h("div", { id: "spreads", class: "spreads" });
  let drawn = "";

  function update() {
    matrix?.update();
    const [metrics, colour] = [allMetrics().filter(({ hasValues }) => hasValues), theme()];
    metrics.sort((a, b) => Number(b.unit === "seconds") - Number(a.unit === "seconds"));
    const wanted = `${state.formulas} ${grid.clientWidth} ${colour("ink")}`;
    if (wanted === drawn) return;
    drawn = wanted;
    const cards = metrics.map(({ name, meaning }) => {
      const open = () => go({ view: "explore", metric: name, where: "", path: "" });
      const title = h("h3", {}, button(name, open, { class: "link" }));
      return h("section", "card", title, h("p", { class: "hint scope", title: meaning }, meaning));
    });
    fill(grid, cards);
    const width = cards[0]?.firstElementChild?.clientWidth ?? 0;
    metrics.forEach((metric, i) => {
      /** @param {import("#places").Place} place */
      const valueAt = (place) =>
        valueOf(metric, (base) => sumOver(valuesOf(base).totals, place.locations));
      /** @param {import("#places").Place} place */
      const open = (place) =>
        go({ view: "explore", metric: metric.name, where: place.key, path: "" });
      cards[i].append(spreadChart(metric, valueAt, width, colour, open));
    });
  }

  return { element: h("div", "scrolls", h("div", "ranks", matrix?.element, grid)), update };
}
