// The selected metric and call path by host, rank and thread. Choosing one narrows the other panes.
import { isInclusive } from "#call_pane";
import { chosenNode } from "#calls";
import { heaviest, locations } from "#data";
import { bar, fill, h } from "#dom";
import { amount, share } from "#format";
import { basesOf, byLocation, chosenMetric, remembered, sumOver, valueOf } from "#metrics";
import { theme } from "#palette";
import { chosenPlace, peers, topPlaces } from "#places";
import { Rows, unfold } from "#rows";
import { spreadChart } from "#spread";
import { change } from "#state";

/** @typedef {import("#places").Place} Place */

/** @type {Place} */
const all = { key: "", name: "all", locations: locations.map(({ id }) => id), children: topPlaces };

/** @returns {import("#dom").View} */
export function locationPane() {
  const isTeam = (/** @type {Place} */ place) =>
    place.locations.filter((id) => !locations[id].isHelper).length > 1;
  const open = new Set([
    all,
    ...topPlaces.filter((one) => topPlaces.length === 1 || (topPlaces.length <= 4 && isTeam(one))),
  ]);
  /** @type {(place: Place) => number} */
  let valueAt = () => 0;
  let most = 0;
  const choose = (/** @type {Place} */ place) => change({ where: place.key });
  /** @type {Rows<Place>} */
  const rows = new Rows("locations", {
    label: (place) => [h("span", "name", place.name)],
    cells(place) {
      const value = valueAt(place);
      const text = value === 0 ? "" : amount(chosenMetric(), value);
      return [h("span", "cell", text, place !== all && value !== 0 && bar(value / most))];
    },
    select: choose,
    toggle(place, isOpen) {
      open[isOpen ? "add" : "delete"](place);
      update();
    },
  });
  const summary = h("div", "summary");

  function update() {
    const [metric, node] = [chosenMetric(), chosenNode()];
    const inclusive = isInclusive();
    const mask = node.parent && node.mask(inclusive);
    const splitOf = remembered((/** @type {typeof metric} */ base) => byLocation(base, mask));
    valueAt = (place) => valueOf(metric, (base) => sumOver(splitOf(base).values, place.locations));
    const sizes = topPlaces.map((place) => Math.abs(valueAt(place))).filter(Number.isFinite);
    most = heaviest(sizes, (size) => size);
    const unsplit = Math.max(...basesOf(metric).map((base) => splitOf(base).unsplit));
    const scope = mask ? `${node.label}, ${inclusive ? "inclusive" : "exclusive"}` : "all calls";
    const caveat = `${share(unsplit, 1)} is missing here: of small paths the page has only sums.`;
    fill(
      summary,
      h("p", { class: "hint scope", title: scope }, scope),
      peers.length > 1 && spreadChart(metric, valueAt, summary.clientWidth, theme(), choose),
      unsplit >= 0.001 && h("p", "complaint", caveat),
    );
    const isOpenAt = (/** @type {Place} */ place) =>
      place.children.length ? open.has(place) : undefined;
    rows.show(
      unfold([all], (place) => place.children, isOpenAt),
      chosenPlace() ?? all,
    );
  }

  const title = h("header", {}, h("h2", {}, "Location"));
  return { element: h("section", "pane location-pane", title, summary, rows.element), update };
}
