// What is at one spot of the timeline: a call stack, or a wait and its cause.
import { frameOf, groupBy, heaviest, page, stackOf } from "#data";
import { bar, button, h } from "#dom";
import { amount, counted, moment, seconds } from "#format";
import { sliceAt, within } from "#lanes";
import { recorded } from "#metrics";
import { colouringAt, frameLabel } from "#palette";
import { excerpt } from "#source";
import { goToPath } from "#state";

/** @typedef {import("#lanes").Lane} Lane */
/** @typedef {import("#lanes").Wait} Wait */
/**
 * @typedef {{lane: Lane, begin: number, end: number, path: number, isInferred?: boolean,
 *   wait?: Wait}} Spot
 */

const mostFrames = 40;

/** @param {Lane} lane @param {number} time @returns {Spot | undefined} */
export function spotAt(lane, time) {
  const [wait] = within(lane.waits, time, time);
  if (wait) return { lane, begin: wait.begin, end: wait.end, path: wait.path, wait };
  const slice = sliceAt(lane, time);
  const [word, begin, end] = [lane.words[slice], lane.times[slice], lane.times[slice + 1]];
  if (!word || !(time >= begin)) return undefined;
  return { lane, begin, end, path: word >> 1, isInferred: word % 2 === 1 };
}

/** Whether two paths have the same functions. @param {number} a @param {number} b */
export function areAlike(a, b) {
  const [one, other] = [stackOf(a), stackOf(b)];
  const name = (/** @type {number} */ path) => frameOf(path).name;
  return one.length === other.length && one.every((path, i) => name(path) === name(other[i]));
}

/** What a lane did in a period, by function, the longest first.
 * @param {Lane} lane @param {number} from @param {number} to */
function doings(lane, from, to) {
  const { times, words } = lane;
  const { shown } = colouringAt(Infinity);
  /** @type {Map<number, {path: number, time: number, last: number}>} */
  const byPath = new Map();
  for (let i = sliceAt(lane, from); i < words.length && times[i] < to; i++) {
    const [begin, end] = [Math.max(from, times[i]), Math.min(to, times[i + 1])];
    const path = shown[words[i] >> 1];
    const time = (byPath.get(path)?.time ?? 0) + end - begin;
    if (path) byPath.set(path, { path, time, last: (begin + end) / 2 });
  }
  return [...groupBy(byPath.values(), ({ path }) => frameOf(path).name).values()]
    .map((group) => ({
      ...heaviest(group, ({ time }) => time),
      time: group.reduce((sum, { time }) => sum + time, 0),
    }))
    .sort((a, b) => b.time - a.time);
}

/** Where a wait leads: to a wait of its cause that took much of the time, or else to what that did
 * for longest. @param {Wait} wait */
export function causeOf({ cause, begin, end }) {
  if (!cause) return undefined;
  const overlap = (/** @type {Wait} */ one) => Math.min(end, one.end) - Math.max(begin, one.begin);
  const inner = heaviest(within(cause.waits, begin, end), overlap);
  if (inner && overlap(inner) > (end - begin) / 2)
    return { lane: cause, time: (inner.begin + inner.end) / 2, inner };
  return { lane: cause, time: doings(cause, begin, end)[0]?.last ?? (begin + end) / 2 };
}

/** @param {number} path */
const pathLink = (path) =>
  button(h("span", {}, frameLabel(frameOf(path), true)), () => goToPath(path), { class: "link" });

/** @param {Wait} wait */
function causeParts(wait) {
  const { cause, begin, end } = wait;
  if (!cause) return [h("p", "hint", "No one thread is known to have caused it.")];
  const done = doings(cause, begin, end).slice(0, 4);
  const further = causeOf(wait)?.inner?.cause;
  const rows = done.map(({ path, time }) =>
    h("li", {}, pathLink(path), h("span", "cell", seconds(time), bar(time / (end - begin)))),
  );
  const finding = page.verdict?.findings.find(
    ({ path, waitingPath }) => path && areAlike(waitingPath, wait.path),
  );
  return [
    h("h3", { id: "cause" }, `Caused by ${cause.name}, which meanwhile ran`),
    h("ul", { id: "doings", class: "frames" }, rows),
    further && h("p", {}, `It was itself waiting for ${further.name}.`),
    done.length > 0 && excerpt(done[0].path, 2),
    finding && h("p", "hint", "Over the whole run, waits here lead to ", pathLink(finding.path)),
  ];
}

/** A headline and a line. @param {Spot} spot */
export function spotWords({ lane, begin, end, path, wait }) {
  const length = seconds(end - begin);
  const when = `${lane.name}, at ${moment(begin, (end - begin) / 10)} s`;
  if (!wait) return [frameOf(path).name, `${length} on ${when}`];
  return [`${length} ${recorded[wait.metric].meaning}`, `in ${frameOf(path).name} on ${when}`];
}

/** @param {Spot} spot @param {() => void} follow */
export function spotDetails(spot, follow) {
  const { lane, path, wait, isInferred, begin, end } = spot;
  const [headline, line] = spotWords(spot);
  const stack = stackOf(path).slice(0, mostFrames);
  const arrivals = lane.messages.filter((message) => message.end >= begin && message.end <= end);
  const others = wait && wait.count > 1 && counted(wait.count, "wait");
  const caveat = isInferred
    ? "No sample fell here. This is drawn from the samples of similar stretches."
    : !wait && lane.resolution > 0 && "In a summary, this is one of the things that ran about now.";
  const sourcePath = stack.find((up) => frameOf(up).line) ?? 0;
  return [
    h("div", {}, [
      h("h2", {}, headline),
      h("p", "hint", line),
      wait?.cause &&
        h("p", {}, button("Go to the cause", follow, { id: "follow", class: "primary" })),
      others && h("p", "hint", `It is the longest of ${others} that lie close together.`),
      caveat && h("p", "hint", caveat),
      ...arrivals.slice(0, 4).map(({ bytes, sender }) => {
        const size = amount({ unit: "bytes", suffix: "" }, bytes);
        return h("p", "hint", `It receives ${size} from ${sender?.name}.`);
      }),
    ]),
    h("div", {}, wait ? causeParts(wait) : excerpt(sourcePath, 3)),
    h("div", {}, [
      h("h3", {}, "Call stack"),
      h(
        "ul",
        { id: "stack", class: "frames" },
        stack.map((up) => h("li", {}, pathLink(up))),
      ),
    ]),
  ];
}
