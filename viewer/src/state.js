// All that says what is shown. It is kept in the URL, so a view can be passed on or gone back to.
import { page } from "#data";

const plain = {
  view: "verdict",
  theme: "",
  metric: page.metrics[page.firstMetric]?.name ?? "",
  formulas: "", // "name = formula", one a line
  columns: "", // the numbers of metrics that stand beside the selected one
  mode: "top-down",
  lines: "0",
  sort: "",
  search: "",
  path: "", // the selected call path
  up: "0", // bottom-up: how many of its callers belong to the selection
  root: "0", // of the flame graph
  where: "", // the locations that values are taken over
  from: "",
  to: "",
  depth: "",
  hide: "i", // a letter for each layer of the timeline
  tall: "0",
  counter: "",
  lane: "",
  at: "", // the selected time in that lane
  pairs: "", // what the matrix shows
};

/** @typedef {typeof plain} State */

/** @param {State} base @param {string} query @returns {State} */
function parse(base, query) {
  const given = [...new URLSearchParams(query)].filter(([key]) => Object.hasOwn(base, key));
  return { ...base, ...Object.fromEntries(given) };
}

const defaults = parse(plain, page.firstView);
export const state = parse(defaults, location.hash.slice(1));

let render = () => {};
let pendingSave = 0;

function address() {
  const changed = Object.entries(state).filter(
    ([key, value]) => value !== defaults[/** @type {keyof State} */ (key)],
  );
  return `#${new URLSearchParams(changed)}`;
}

function save() {
  clearTimeout(pendingSave);
  pendingSave = 0;
  history.replaceState(null, "", address());
}

/** Browsers limit how often the URL may change, so that of a drag follows a little later.
 * @param {Partial<State>} changes */
export function change(changes) {
  Object.assign(state, changes);
  pendingSave ||= setTimeout(save, 120);
  render();
}

/** A change that the Back button undoes. @param {Partial<State>} changes */
export function go(changes) {
  save();
  Object.assign(state, changes);
  history.pushState(null, "", address());
  render();
}

/** Opens the call tree at a path. @param {number} path */
export function goToPath(path) {
  go({ view: "explore", mode: "top-down", search: "", where: "", path: `${path}`, up: "0" });
}

/** @param {() => void} show is called now, and after each change */
export function watchState(show) {
  render = show;
  addEventListener("popstate", () => {
    Object.assign(state, parse(defaults, location.hash.slice(1)));
    show();
  });
  show();
}

/** A URL can hold anything. @param {string} text @param {number} end */
export function indexIn(text, end) {
  return /^\d+$/.test(text) && Number(text) < end ? Number(text) : undefined;
}
