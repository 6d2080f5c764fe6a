// Which colour a frame has. The colours themselves are in style.css, for light and for dark.
import { depths, frameOf, page, parents, pathCount } from "#data";
import { h } from "#dom";
import { overAll, recorded, remembered } from "#metrics";

const ownColours = ["c1", "c2", "c3", "c4", "c5", "c6"];

/** In the order in which a dense timeline stacks them, from the bottom. */
export const colours = ["mpi", "sync", "io", "idle", "other", "other2", ...ownColours];

/** How each kind of frame is shown. `colour` is shared by the kind; `tag` stands beside a name.
 * @type {Record<string, {colour?: string, legend?: string, tag?: string}>} */
const kinds = {
  mpi: { colour: "mpi", legend: "MPI" },
  openmp: { colour: "sync", legend: "OpenMP and locks" },
  lock: { colour: "sync", legend: "OpenMP and locks" },
  io: { colour: "io", legend: "I/O" },
  idle: { colour: "idle", legend: "idle or off CPU" },
  code: {},
  loop: {},
  note: {},
  runtime: {},
};

/** Any kind that the table lacks, such as "inlined" or "region", is tagged with its name.
 * @param {string} kind */
const lookOf = (kind) => kinds[kind] ?? { tag: kind };

/** @param {import("#data").Frame} frame @param {boolean} hasLine */
export function frameLabel(frame, hasLine) {
  const { tag } = lookOf(frame.kind);
  return [
    h("span", `name kind-${frame.kind}`, frame.name),
    hasLine && frame.position && h("span", "position", ` ${frame.position}`),
    tag && " ",
    tag && h("span", "tag", tag),
  ];
}

/** For stacks that are cut at a depth: the path that is shown for each, the number of its colour,
 * and the legend. With no cut, time in the system's libraries shows as their caller's. */
export const colouringAt = remembered((/** @type {number} */ depth) => {
  const shown = new Uint32Array(pathCount);
  const { exclusive } = overAll(recorded[page.verdict ? 0 : page.firstMetric]);
  /** @type {Map<string, number>} */
  const weights = new Map();
  /** @type {Map<string, string>} */
  const legend = new Map();
  for (let path = 1; path < pathCount; path++) {
    const isCut = depth < Infinity ? depths[path] > depth : frameOf(path).kind === "runtime";
    shown[path] = (isCut && shown[parents[path]]) || path;
    const { name, kind } = frameOf(shown[path]);
    const look = lookOf(kind);
    if (!exclusive[path]) continue;
    if (look.colour && look.legend) legend.set(look.colour, look.legend);
    else weights.set(name, (weights.get(name) ?? 0) + Math.abs(exclusive[path]));
  }
  const least = 1e-3 * [...weights.values()].reduce((sum, size) => sum + size, 0);
  const ranked = [...weights]
    .filter(([, size]) => size > least)
    .sort((a, b) => b[1] - a[1])
    .map(([name]) => name);
  const own = new Map(ranked.slice(0, ownColours.length).map((name, i) => [name, ownColours[i]]));
  if (weights.size > own.size) legend.set("other", "other code");

  /** @param {import("#data").Frame} frame */
  const colourOf = ({ name, kind }) =>
    lookOf(kind).colour ?? own.get(name) ?? (name.length % 2 ? "other" : "other2");
  return {
    shown,
    colourOf,
    numbers: Uint8Array.from(shown, (path) => colours.indexOf(colourOf(frameOf(path)))),
    legend: [...[...own].map(([name, colour]) => [colour, name]), ...legend],
  };
});

/** Looks up the present theme's colours, each once. They are all of the form #rrggbb. */
export function theme() {
  const style = getComputedStyle(document.documentElement);
  return remembered((/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim());
}

/** @param {string} colour */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** For text on that ground. @param {string} colour */
export function inkOn(colour) {
  const [red, green, blue] = channels(colour);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 124 ? "#10151f" : "#ffffff";
}
