// The call tree top-down, bottom-up and flat. A node stands for the paths that look alike there,
// and gets its children when they are first asked for.
import {
  childrenOf,
  depths,
  frameNumbers,
  frameOf,
  frames,
  groupBy,
  heaviest,
  inOrder,
  outermost,
  parents,
  pathCount,
  places,
  sizes,
  stackOf,
} from "#data";
import { basesOf, byPath, remembered, sumOver, valueOf } from "#metrics";
import { indexIn, state } from "#state";

/** @typedef {import("#metrics").Metric} Metric */

/** What a frame is called in a tree: with its line, or without. */
const labelsOf = remembered((/** @type {boolean} */ hasLines) =>
  frames.map(({ name, position }) => (hasLines && position ? `${name} (${position})` : name)),
);

export class CallNode {
  /**
   * @param {CallNode | undefined} parent
   * @param {number[]} paths whose values it has, in depth-first order
   * @param {number[]} shown for each of those, the path whose frame it shows: bottom-up, a caller
   * @param {string} mode @param {string[]} labels
   */
  constructor(parent, paths, shown, mode, labels) {
    this.parent = parent;
    this.paths = paths;
    this.shown = shown;
    this.mode = mode;
    this.labels = labels;
    this.label = labels[frameNumbers[shown[0]]];
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : -1;
    // A recursive function's inclusive value holds each path through it once.
    this.tops = mode === "top-down" ? paths : outermost(paths);
    /** @type {CallNode[] | undefined} */
    this.known = undefined;
    this.isOpen = false;
  }

  /** @returns {CallNode[]} */
  get children() {
    if (this.known) return this.known;
    let [paths, shown] = [this.paths, this.shown];
    if (this.mode === "top-down") paths = shown = paths.flatMap(childrenOf);
    else if (!this.parent) paths = shown = Array.from(inOrder.subarray(1));
    else shown = this.mode === "flat" ? [] : shown.map((path) => parents[path]);
    const members = [...shown.keys()].filter((i) => shown[i]);
    const groups = groupBy(members, (i) => this.labels[frameNumbers[shown[i]]]);
    return (this.known = [...groups.values()].map((group) => {
      const pick = (/** @type {number[]} */ all) => group.map((i) => all[i]);
      return new CallNode(this, pick(paths), pick(shown), this.mode, this.labels);
    }));
  }

  /** @param {Metric} metric */
  inclusive(metric) {
    return valueOf(metric, (base) => sumOver(byPath(base).inclusive, this.tops));
  }

  /** @param {Metric} metric */
  exclusive(metric) {
    return valueOf(metric, (base) => sumOver(byPath(base).exclusive, this.paths));
  }

  /** Above 0 if anything here or below has a value. @param {Metric} metric */
  weight(metric) {
    return basesOf(metric).reduce((sum, base) => sum + sumOver(byPath(base).weight, this.tops), 0);
  }

  /** Its heaviest path, and the one that is shown for that. @param {Metric} metric */
  mainPath(metric) {
    const { weight } = byPath(basesOf(metric)[0]);
    const best = heaviest([...this.paths.keys()], (i) => weight[this.paths[i]]);
    return { path: this.paths[best], shown: this.shown[best] };
  }

  /** The state that selects it. @param {Metric} metric */
  address(metric) {
    const { path, shown } = this.mainPath(metric);
    return { path: `${path}`, up: `${depths[path] - depths[shown]}` };
  }

  /** By path. @param {boolean} isInclusive */
  mask(isInclusive) {
    const isIn = new Uint8Array(pathCount);
    for (const path of isInclusive ? this.tops : this.paths)
      for (let i = 0; i < (isInclusive ? sizes[path] : 1); i++) isIn[inOrder[places[path] + i]] = 1;
    return isIn;
  }

  get frame() {
    return frameOf(this.shown[0]);
  }
}

const rootOf = remembered((/** @type {string} */ key) => {
  const [mode, lines] = key.split(" ");
  return new CallNode(undefined, [0], [0], mode, labelsOf(lines === "1"));
});

export function callRoot() {
  const mode = state.mode === "flat" || state.mode === "bottom-up" ? state.mode : "top-down";
  return rootOf(`${mode} ${state.lines}`);
}

/** The node of a path, or the root. @param {string} pathText @param {string} upText */
export function nodeAt(pathText, upText = "0") {
  let node = callRoot();
  const stack = stackOf(indexIn(pathText, pathCount) ?? 0);
  const up = node.mode === "bottom-up" ? (indexIn(upText, stack.length) ?? 0) : 0;
  for (const path of node.mode === "top-down" ? stack.reverse() : stack.slice(0, up + 1)) {
    const label = node.labels[frameNumbers[path]];
    node = node.children.find((child) => child.label === label) ?? node;
  }
  return node;
}

export const chosenNode = () => nodeAt(state.path, state.up);

/** Follows the heaviest child while it has at least half of its parent's value, and returns
 * the state that selects the last.
 * @param {CallNode} node @param {Metric} metric */
export function openHotPath(node, metric) {
  while (node.children.length) {
    const best = heaviest(node.children, (child) => child.weight(metric));
    if (!best.weight(metric) || (node.parent && best.weight(metric) < node.weight(metric) / 2))
      break;
    node = best;
  }
  node.isOpen = true;
  return node.address(metric);
}

/** By path: whether its name or place has the words searched for, and whether one below has. */
export function searchPaths() {
  const wanted = state.search.trim().toLowerCase();
  if (!wanted) return undefined;
  const fits = frames.map((f) => `${f.name} ${f.position}`.toLowerCase().includes(wanted));
  const matches = new Uint8Array(pathCount);
  const leads = new Uint8Array(pathCount);
  for (let path = pathCount - 1; path > 0; path--) {
    matches[path] = Number(fits[frameNumbers[path]]);
    leads[parents[path]] |= matches[path] | leads[path];
  }
  return { matches, leads };
}
