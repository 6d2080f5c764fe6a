// Where the timeline looks and what it has selected, and the ways to change that.
import { heaviest } from "#data";
import { moment } from "#format";
import { chronicle, firstPast, within } from "#lanes";
import { remembered } from "#metrics";
import { change, go, state } from "#state";
import { areAlike, causeOf, spotAt } from "#timeline_details";

/** @typedef {import("#lanes").Lane} Lane */
/** @typedef {import("#lanes").Wait} Wait */

const shortestView = 1e-7;

/** @param {string} layer */
export const shows = (layer) => !state.hide.includes(layer);

export function shownLanes() {
  const { lanes } = chronicle();
  const busy = lanes.filter(({ isIdle }) => !isIdle);
  return shows("i") || !busy.length ? lanes : busy;
}

export function period() {
  const { begin, end } = chronicle();
  const [from, to] = [parseFloat(state.from), parseFloat(state.to)];
  return from < to && from < end && to > begin && to - from < Infinity ? [from, to] : [begin, end];
}

/** The state for a period, moved to lie within the run. @param {number} from @param {number} to */
export function looking(from, to) {
  const { begin, end } = chronicle();
  const length = Math.max(shortestView, to - from);
  if (length >= end - begin) return { from: "", to: "" };
  from = Math.max(begin, Math.min(end - length, from));
  return { from: moment(from, length / 1e4), to: moment(from + length, length / 1e4) };
}

/** @param {number} factor @param {number} pivot from 0 at the left to 1 */
export function zoom(factor, pivot = 0.5) {
  const [from, to] = period();
  const length = Math.max(shortestView, (to - from) * factor);
  const start = from + pivot * (to - from - length);
  change(looking(start, start + length));
}

/** @param {number} share of the view */
export function pan(share) {
  const [from, to] = period();
  change(looking(from + share * (to - from), to + share * (to - from)));
}

export const chosenLane = () => chronicle().lanes.find(({ key }) => key === state.lane);

export function chosenSpot() {
  const lane = chosenLane();
  return lane && spotAt(lane, parseFloat(state.at));
}

/** Selects a wait, and brings it into view unless it is plain to see.
 * @param {Lane} lane @param {Wait} wait */
export function showWait(lane, { begin, end }) {
  const [from, to] = period();
  const length = end - begin;
  const isPlain = begin >= from && end <= to && length > (to - from) / 60;
  const reach = Math.max(3 * length, 2 * lane.spacing);
  go({
    view: "timeline",
    lane: lane.key,
    at: `${Number(((begin + end) / 2).toPrecision(15))}`,
    hide: state.hide.replace("w", ""),
    ...(isPlain ? {} : looking(begin - reach, end + reach)),
  });
}

/** @param {(lane: Lane) => Wait[]} waitsOf @returns {boolean} whether there is any */
function showLongest(waitsOf) {
  const lengthOf = (/** @type {Wait} */ wait) => (wait ? wait.end - wait.begin : -1);
  const longest = chronicle().lanes.map((lane) => ({
    lane,
    wait: heaviest(waitsOf(lane), lengthOf),
  }));
  const best = heaviest(longest, ({ wait }) => lengthOf(wait));
  if (best?.wait) showWait(best.lane, best.wait);
  return Boolean(best?.wait);
}

export function showLongestInView() {
  const [from, to] = period();
  showLongest(({ waits }) => within(waits, from, to));
}

/** @param {number} path of the waiting call */
export function goToLongestWait(path) {
  const fits = remembered((/** @type {number} */ other) => areAlike(other, path));
  if (!showLongest(({ waits }) => waits.filter((wait) => fits(wait.path))))
    go({ view: "timeline" });
}

/** To the next wait of the lane, or the one before. @param {1 | -1} step */
export function stepWait(step) {
  const lane = chosenLane() ?? shownLanes().find(({ waits }) => waits.length);
  if (!lane) return;
  const time = state.at ? parseFloat(state.at) : period()[0];
  const { waits } = lane;
  const next = firstPast(waits.length, (i) => (step > 0 ? waits[i].begin : waits[i].end) > time);
  const wait = waits[step > 0 ? next : next - 1];
  if (wait) showWait(lane, wait);
}

/** @param {1 | -1} step */
export function stepLane(step) {
  const [lanes, [from, to]] = [shownLanes(), period()];
  const lane = lanes[lanes.findIndex(({ key }) => key === state.lane) + step];
  if (lane) change({ lane: lane.key, at: state.at || `${(from + to) / 2}` });
}

export function followWait() {
  const wait = chosenSpot()?.wait;
  const cause = wait && causeOf(wait);
  if (cause?.inner) showWait(cause.lane, cause.inner);
  else if (cause) go({ lane: cause.lane.key, at: `${cause.time}` });
}
