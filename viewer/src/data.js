// What src/report/html/page.c writes: the call tree, the locations, and the verdict.
import { Packet } from "#packet";

/**
 * @typedef {{text: string, gain: string, seconds: number, path: number, source: number,
 *   waitingPath: number}} Finding
 * @typedef {object} Verdict
 * @property {string} headline
 * @property {number[] | null} efficiency and its three factors
 * @property {string} weakest
 * @property {number} seconds
 * @property {number} total
 * @property {number} critical
 * @property {[string, number][]} uses
 * @property {Finding[]} findings
 * @property {string} noFinding
 * @property {{path: number, where: string, seconds: number, critical: number}[]} hotSpots
 * @property {string[]} troubles
 * @property {string[]} notes
 * @property {string} hang
 * @property {string} files
 *
 * @typedef {{path: number, table: string, what: string, where: string, change: string,
 *   percent: string, before: string, after: string, size: number}} Change
 * @typedef {{runs: string[], verdict: string, columns: string[], changes: Change[],
 *   notes: string[]}} Comparison
 *
 * @typedef {object} Page
 * @property {string} title
 * @property {Comparison | null} comparison in place of a verdict
 * @property {Verdict | null} verdict
 * @property {boolean} hasTimeline
 * @property {string} firstView
 * @property {number} firstMetric
 * @property {number} firstCounter
 * @property {number} ticksPerSecond
 * @property {string[]} strings
 * @property {[number, number, number, number, string, number, string?][]} frames
 * @property {Omit<import("#metrics").Metric, "id">[]} metrics
 * @property {[number, number, string, string, boolean][]} locations
 * @property {{file: number, blocks?: [number, string[]][], missing?: string}[]} sources
 */

/** @type {Page} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** That of another tool's trace may be a path. */
export const title = !page.verdict
  ? page.title
  : page.title.split("/").filter(Boolean).slice(-2).join("/");

export const { hasTimeline } = page;

/** The verdict shows before the values and the timeline have been read. Whatever needs those waits.
 * @param {() => unknown} action */
export function whenRead(action) {
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", action);
  else action();
}

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// Loops are among these, though no path ends in one. `around` is the number of the next loop out.
export const frames = page.frames.map(([name, file, module, line, kind, around, position]) => ({
  name: kind === "loop" ? `loop in ${page.strings[name]}` : page.strings[name],
  file: page.strings[file],
  module: page.strings[module],
  line,
  kind,
  around,
  position: position ?? (line ? `${baseName(page.strings[file])}:${line}` : ""),
}));

/** @typedef {(typeof frames)[number]} Frame */

// A parent's number is below its children's, and path 0 is the root above all frames.
const packet = new Packet("paths");
export const pathCount = packet.number();
export const parents = new Uint32Array(pathCount);
export const depths = new Uint32Array(pathCount);
export const frameNumbers = new Uint32Array(pathCount);
for (let path = 0; path < pathCount; path++) {
  parents[path] = path - packet.number();
  frameNumbers[path] = packet.number();
  depths[path] = path ? depths[parents[path]] + 1 : 0;
}

// In depth-first order, a path and all under it take `sizes[path]` places from `places[path]`.
export const sizes = new Uint32Array(pathCount).fill(1);
export const places = new Uint32Array(pathCount);
export const inOrder = new Uint32Array(pathCount);
for (let path = pathCount - 1; path > 0; path--) sizes[parents[path]] += sizes[path];
const taken = new Uint32Array(pathCount);
for (let path = 1; path < pathCount; path++) {
  places[path] = places[parents[path]] + 1 + taken[parents[path]];
  taken[parents[path]] += sizes[path];
  inOrder[places[path]] = path;
}

/** @param {number} path */
export const frameOf = (path) => frames[frameNumbers[path]];

/** The numbers of a path's frame and of the loops around it, innermost first.
 * @param {number} path */
export function withLoops(path) {
  const numbers = [frameNumbers[path]];
  for (let at = frameOf(path).around; at; at = frames[at].around) numbers.push(at);
  return numbers;
}

/** @param {number} path */
export function childrenOf(path) {
  const children = [];
  const end = places[path] + sizes[path];
  for (let at = places[path] + 1; at < end; at += sizes[inOrder[at]]) children.push(inOrder[at]);
  return children;
}

/** Innermost first. @param {number} path */
export function stackOf(path) {
  const stack = [];
  for (; path; path = parents[path]) stack.push(path);
  return stack;
}

/** Those that lie under none of the others. @param {number[]} paths in depth-first order */
export function outermost(paths) {
  let end = 0;
  return paths.filter((path) => places[path] >= end && (end = places[path] + sizes[path]));
}

/** @template Item, Key @param {Iterable<Item>} items @param {(item: Item) => Key} keyOf */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @template Item @param {Item[]} items not empty @param {(item: Item) => number} weigh */
export function heaviest(items, weigh) {
  let best = items[0];
  let most = -Infinity;
  for (const item of items) {
    const weight = weigh(item);
    if (weight > most) [best, most] = [item, weight];
  }
  return best;
}

export const locations = page.locations.map(([process, thread, owner, host, isHelper], id) => ({
  id,
  process,
  thread,
  owner,
  host,
  isHelper,
}));

/** @typedef {(typeof locations)[number]} Location */
