// What each location did when, as src/analysis/chronicle.c packs it. Times are in seconds.
import { frameOf, groupBy, locations, page } from "#data";
import { Packet } from "#packet";

/**
 * @typedef {object} Wait
 * @property {number} begin
 * @property {number} end
 * @property {number} rest in a summary, the time of the shorter waits that it also stands for
 * @property {number} count
 * @property {number} metric
 * @property {number} path
 * @property {Lane | undefined} cause
 *
 * @typedef {{sent: number, end: number, sender: Lane | undefined, bytes: number}} Message
 * @typedef {{begin: number, end: number, covered: number}} Leg of the critical path
 * @typedef {{times: number[], values: number[]}} Track each value holds from one time to the next
 *
 * @typedef {object} Lane
 * @property {string} key
 * @property {number} process
 * @property {string} name
 * @property {number} resolution 0 in full detail
 * @property {number} spacing of waits and messages in a summary
 * @property {Float64Array} times the edges of its slices
 * @property {Uint32Array} words a slice's path, twice; plus 1 if similar bursts' samples tell it
 * @property {Wait[]} waits
 * @property {Message[]} messages that it received
 * @property {Leg[]} legs
 * @property {Map<number, Track>} tracks by metric
 * @property {boolean} isIdle
 */

const tick = 1 / page.ticksPerSecond;

/** @param {Packet} packet @param {Lane} lane @param {number} time */
function readSlices(packet, lane, time) {
  const start = packet.at;
  let count = 0;
  for (; packet.number(); count++) packet.number();
  packet.at = start;
  const times = (lane.times = new Float64Array(count + 1).fill(time * tick, 0, 1));
  const words = (lane.words = new Uint32Array(count));
  for (let i = 0; i < count; i++) {
    times[i + 1] = (time += packet.number()) * tick;
    words[i] = packet.number();
  }
  packet.number();
}

/** @param {Packet} packet @param {Lane} lane @param {number} begin
 * @param {(process: number, thread: number) => Lane | undefined} laneAt */
function readMarks(packet, lane, begin, laneAt) {
  let time = begin;
  lane.waits = packet.list(() => ({
    begin: (time += packet.signed()) * tick,
    end: (time + packet.number()) * tick,
    rest: packet.number() * tick,
    count: packet.number(),
    metric: packet.number(),
    path: packet.number(),
    cause: laneAt(packet.number() - 1, packet.number()),
  }));
  time = begin;
  lane.messages = packet.list(() => ({
    end: (time += packet.signed()) * tick,
    sent: (time - packet.signed()) * tick,
    sender: laneAt(packet.number(), packet.number()),
    bytes: packet.number(),
  }));
  time = begin;
  lane.legs = packet.list(() => ({
    begin: (time += packet.signed()) * tick,
    end: (time + packet.number()) * tick,
    covered: packet.number() * tick,
  }));
  lane.tracks = new Map();
  for (let left = packet.number(); left > 0; left--) {
    const metric = page.firstCounter + packet.number();
    const times = [(time = begin) * tick];
    const values = packet.list(() => {
      times.push((time += packet.number()) * tick);
      return packet.real();
    });
    // A rate is that before its reading, but a level is that after it.
    if (page.metrics[metric].isGauge) {
      times.shift();
      times.push(lane.times[lane.words.length]);
    }
    lane.tracks.set(metric, { times, values });
  }
}

/** @param {Lane} lane */
function isMostlyIdle({ times, words }) {
  let busy = 0;
  for (let i = 0; i < words.length; i++)
    if (frameOf(words[i] >> 1).kind !== "idle") busy += times[i + 1] - times[i];
  return busy < 0.01 * (times[words.length] - times[0]);
}

function readLanes() {
  const packet = new Packet("lanes");
  const processes = groupBy(locations, ({ process }) => process);
  const byLocation = locations.map(() => /** @type {Lane} */ ({}));
  /** @type {Lane[][]} */
  const byThread = [];
  for (const { process, thread, id } of locations)
    (byThread[process] ??= [])[thread] = byLocation[id];
  /** @type {Lane[]} */
  const lanes = [];
  let [begin, end] = [Infinity, -Infinity];
  while (packet.hasMore()) {
    const [process, thread, given] = [packet.number(), packet.number(), packet.text()];
    const lane = byThread[process][thread];
    const threads = processes.get(process) ?? [];
    const own = given && !/thread/i.test(given) ? given : `thread ${thread}`;
    const { owner } = threads[0];
    lane.key = `${process}.${thread}`;
    lane.process = process;
    lane.name = thread === 0 ? owner : processes.size > 1 ? `${owner} · ${own}` : own;
    lane.resolution = packet.number() * tick;
    lane.spacing = packet.number() * tick;
    const start = packet.signed();
    readSlices(packet, lane, start);
    readMarks(packet, lane, start, (owning, number) => byThread[owning]?.[number]);
    const isHelper = threads.some((one) => one.thread === thread && one.isHelper);
    lane.isIdle = lane.words.every((word) => word < 2) || (isHelper && isMostlyIdle(lane));
    lanes.push(lane);
    begin = Math.min(begin, lane.times[0]);
    end = Math.max(end, lane.times[lane.words.length]);
  }
  if (!lanes.length) begin = 0;
  return { lanes, begin, end: end > begin ? end : begin + 1e-6 };
}

/** @type {ReturnType<typeof readLanes> | undefined} */
let read;

export const chronicle = () => (read ??= readLanes());

/** The first index below `count` for which `isPast` holds, as it does for all later ones.
 * @param {number} count @param {(index: number) => boolean} isPast */
export function firstPast(count, isPast) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The first slice that ends after a time. @param {Lane} lane @param {number} time */
export const sliceAt = ({ times, words }, time) =>
  firstPast(words.length, (i) => times[i + 1] > time);

/** Those that overlap a period. @template {{begin: number, end: number}} Item
 * @param {Item[]} items @param {number} from @param {number} to */
export function within(items, from, to) {
  const first = firstPast(items.length, (i) => items[i].end > from);
  return items.slice(
    first,
    firstPast(items.length, (i) => items[i].begin > to),
  );
}
