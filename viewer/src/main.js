// The frame around the views: tabs, theme and keys.
import { showHotPath } from "#call_pane";
import { hasTimeline, title, whenRead } from "#data";
import { addKeys, button, h, hideTip } from "#dom";
import { exploreView } from "#explore";
import { chronicle } from "#lanes";
import { recorded, remembered, valuesOf } from "#metrics";
import { colouringAt } from "#palette";
import { peers } from "#places";
import { ranksView } from "#ranks";
import { change, go, state, watchState } from "#state";
import { timelineView } from "#timeline";
import { verdictView } from "#verdict";

const tabs = [
  { view: "verdict", name: "Verdict", make: verdictView, focus: "", isThere: true },
  { view: "explore", name: "Explore", make: exploreView, focus: "#calls", isThere: true },
  { view: "timeline", name: "Timeline", make: timelineView, focus: "#lanes", isThere: hasTimeline },
  { view: "ranks", name: "Ranks", make: ranksView, focus: "#matrix", isThere: peers.length > 1 },
].filter(({ isThere }) => isThere);

const keys = [
  [`1 to ${tabs.length}`, "Change the view"],
  ["t", "Light or dark"],
  ["/", "Search functions"],
  ["h", "Follow the hot path from the selection"],
  ["↑ ↓ ← →", "Move in a tree, the flame graph, the timeline or the matrix"],
  ["+ − 0", "Zoom the timeline in, out, or to the whole run"],
  ["[ ]", "Shallower or deeper stacks"],
  ["n p w", "The next, previous or longest wait"],
  ["Enter", "Go to a wait's cause; zoom the flame graph"],
];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (state.theme ? state.theme === "dark" : prefersDark.matches);
const flipTheme = () => change({ theme: isDark() ? "light" : "dark" });

const help = h(
  "dialog",
  { class: "card", "aria-label": "Keys" },
  h("h2", {}, "Keys"),
  h(
    "dl",
    {},
    keys.flatMap(([key, does]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, does)]),
  ),
  h("p", "hint", "The address holds the present view, so it can be bookmarked or passed on."),
  h("form", { method: "dialog" }, h("button", {}, "Close")),
);
const links = tabs.map(({ view, name }) => button(name, () => go({ view }), { id: `tab-${view}` }));
const main = h("main");
const viewOf = remembered((/** @type {(typeof tabs)[number]} */ tab) => tab.make());

function render() {
  const tab = tabs.find(({ view }) => view === state.view) ?? tabs[0];
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  links.forEach((link, i) => link.setAttribute("aria-current", String(tabs[i] === tab)));
  hideTip();
  if (tab !== tabs[0] && document.readyState === "loading") return whenRead(render);
  const view = viewOf(tab);
  const isNew = main.firstChild !== view.element;
  if (isNew) main.replaceChildren(view.element);
  view.update();
  const target = isNew && tab.focus && main.querySelector(tab.focus);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** Unpacks what other views will need, a piece at a time, while the reader is on the first. */
function prepare() {
  /** @type {(() => unknown)[]} */
  const pieces = recorded.filter((m) => m.hasValues).map((metric) => () => valuesOf(metric));
  if (hasTimeline) pieces.unshift(chronicle, () => colouringAt(Infinity));
  const next = () => pieces.shift()?.() && setTimeout(next);
  requestAnimationFrame(() => setTimeout(next, 50));
}

document.title = `${title} – Nacre`;
document.body.append(
  h(
    "header",
    "top",
    [h("span", "pearl"), h("b", "brand", "Nacre"), h("span", "program", title)],
    h("nav", {}, links),
    button("Theme", flipTheme, { id: "theme", class: "last quiet" }),
    button("Keys", () => help.showModal(), { id: "help", class: "quiet" }),
  ),
  main,
  help,
);
addKeys(document.documentElement, {
  ...Object.fromEntries(tabs.map(({ view }, i) => [i + 1, () => go({ view })])),
  t: flipTheme,
  "?": () => help.open || help.showModal(),
  h: () => state.view === "explore" && showHotPath(),
  "/": () => {
    if (state.view !== "explore") go({ view: "explore" });
    document.getElementById("search")?.focus();
  },
});
addEventListener("resize", render);
prefersDark.addEventListener("change", render);
watchState(render);
whenRead(prepare);
