// The call tree top-down, bottom-up and flat. A node stands for the paths that look alike there,
// and gets its children when they are first asked for.
import {
  childrenOf,
  frameNumbers,
  frames,
  heaviest,
  inOrder,
  outermost,
  parents,
  pathCount,
  places,
  sizes,
  stackOf,
  withLoops,
} from "#data";
import { basesOf, byPath, remembered, sumOver, valueOf } from "#metrics";
import { indexIn, state } from "#state";

/** @typedef {import("#metrics").Metric} Metric */

/** What a frame is called in a tree: with its line, or without. */
const labelsOf = remembered((/** @type {boolean} */ hasLines) =>
  frames.map(({ name, position }) => (hasLines && position ? `${name} (${position})` : name)),
);

/** What a path shows in a tree, innermost first: with lines, its loops too.
 * @param {number} path @param {boolean} hasLines */
const stepsOf = (path, hasLines) => (hasLines ? withLoops(path) : [frameNumbers[path]]);

export class CallNode {
  /**
   * @param {CallNode | undefined} parent
   * @param {number[]} paths whose values it has, in depth-first order
   * @param {number[]} shown for each of those, the path whose frame it shows: bottom-up, a caller
   * @param {number[]} steps for each, how many loops out from that frame it is
   * @param {string} mode @param {boolean} hasLines
   */
  constructor(parent, paths, shown, steps, mode, hasLines) {
    this.parent = parent;
    this.paths = paths;
    this.shown = shown;
    this.steps = steps;
    this.mode = mode;
    this.hasLines = hasLines;
    this.isLoop = steps[0] > 0;
    const number = stepsOf(shown[0], hasLines)[steps[0]];
    this.frame = frames[number];
    this.label = labelsOf(hasLines)[number];
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : -1;
    // A recursive function's inclusive value holds each path through it once.
    this.tops = mode === "top-down" ? paths : outermost(paths);
    // A loop's lines have the exclusive values.
    this.own = this.isLoop && mode !== "bottom-up" ? [] : paths;
    /** @type {CallNode[] | undefined} */
    this.known = undefined;
    this.isOpen = false;
  }

  /** Calls `add` with each path of the children, what it shows, and its step.
   * @param {(path: number, shown: number, step: number) => void} add */
  eachBelow(add) {
    const lastStep = (/** @type {number} */ path) => stepsOf(path, this.hasLines).length - 1;
    if (this.mode === "top-down") {
      this.paths.forEach((path, i) => {
        if (this.steps[i]) add(path, path, this.steps[i] - 1);
        else for (const child of childrenOf(path)) add(child, child, lastStep(child));
      });
    } else if (!this.parent) {
      for (const path of inOrder.subarray(1))
        for (let step = this.mode === "flat" ? lastStep(path) : 0; step >= 0; step--)
          add(path, path, step);
    } else if (this.mode === "bottom-up") {
      this.shown.forEach((shown, i) => {
        if (this.steps[i] < lastStep(shown)) add(this.paths[i], shown, this.steps[i] + 1);
        else if (parents[shown]) add(this.paths[i], parents[shown], 0);
      });
    }
  }

  /** @returns {CallNode[]} */
  get children() {
    if (this.known) return this.known;
    const { mode, hasLines } = this;
    const labels = labelsOf(hasLines);
    /** @type {Map<string, [number[], number[], number[]]>} */
    const groups = new Map();
    this.eachBelow((path, shown, step) => {
      const label = labels[step ? withLoops(shown)[step] : frameNumbers[shown]];
      const group = groups.get(label) ?? [[], [], []];
      groups.set(label, group);
      group[0].push(path);
      group[1].push(shown);
      group[2].push(step);
    });
    this.known = [...groups.values()].map((group) => new CallNode(this, ...group, mode, hasLines));
    return this.known;
  }

  /** @param {Metric} metric */
  inclusive(metric) {
    return valueOf(metric, (base) => sumOver(byPath(base).inclusive, this.tops));
  }

  /** @param {Metric} metric */
  exclusive(metric) {
    return valueOf(metric, (base) => sumOver(byPath(base).exclusive, this.own));
  }

  /** Above 0 if anything here or below has a value. @param {Metric} metric */
  weight(metric) {
    return basesOf(metric).reduce((sum, base) => sum + sumOver(byPath(base).weight, this.tops), 0);
  }

  /** Its heaviest path, and the one that is shown for that. @param {Metric} metric */
  mainPath(metric) {
    const { weight } = byPath(basesOf(metric)[0]);
    const best = heaviest([...this.paths.keys()], (i) => weight[this.paths[i]]);
    return { path: this.paths[best], shown: this.shown[best], step: this.steps[best] };
  }

  /** The state that selects it. @param {Metric} metric */
  address(metric) {
    const { path, step } = this.mainPath(metric);
    return { path: `${path}`, up: `${this.mode === "bottom-up" ? Math.max(0, this.depth) : step}` };
  }

  /** By path. @param {boolean} isInclusive */
  mask(isInclusive) {
    const isIn = new Uint8Array(pathCount);
    for (const path of isInclusive ? this.tops : this.own)
      for (let i = 0; i < (isInclusive ? sizes[path] : 1); i++) isIn[inOrder[places[path] + i]] = 1;
    return isIn;
  }
}

const rootOf = remembered((/** @type {string} */ key) => {
  const [mode, lines] = key.split(" ");
  return new CallNode(undefined, [0], [0], [0], mode, lines === "1");
});

export function callRoot() {
  const mode = state.mode === "flat" || state.mode === "bottom-up" ? state.mode : "top-down";
  return rootOf(`${mode} ${state.lines}`);
}

/** The node of a path, or the root. @param {string} pathText @param {string} upText */
export function nodeAt(pathText, upText = "0") {
  let node = callRoot();
  const stack = stackOf(indexIn(pathText, pathCount) ?? 0);
  const { mode, hasLines } = node;
  const chain = stack.flatMap((path) => stepsOf(path, hasLines));
  const reach = mode === "bottom-up" ? chain.length : stepsOf(stack[0] ?? 0, hasLines).length;
  const up = indexIn(upText, reach) ?? 0;
  const way =
    mode === "top-down" ? chain.slice(up).reverse() : chain.slice(mode === "flat" ? up : 0, up + 1);
  for (const number of way) {
    const label = labelsOf(hasLines)[number];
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
    // Outside the top-down tree, the outermost function would always have most.
    const isOwn = !node.parent && node.mode !== "top-down";
    const best = heaviest(node.children, (child) =>
      isOwn ? Math.abs(child.exclusive(metric)) || 0 : child.weight(metric),
    );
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
    matches[path] = Number(stepsOf(path, state.lines === "1").some((number) => fits[number]));
    leads[parents[path]] |= matches[path] | leads[path];
  }
  return { matches, leads };
}
