// What the timeline draws around and over its lanes: the axis, names, messages, the selection, and
// counters.
import { heaviest } from "#data";
import { writeWithin } from "#dom";
import { amount, moment, seconds } from "#format";
import { chronicle, firstPast, within } from "#lanes";
import { cover, lanesInSight, rowsOf, xOf } from "#timeline_paint";

/** @typedef {import("#timeline_paint").Scene} Scene */
/** @typedef {import("#lanes").Lane} Lane */
/** @typedef {CanvasRenderingContext2D} Context */

/** The width left of time, for names. The functions here draw with x = 0 at its right edge. */
export const gutter = 150;

const mostTrackLines = 32;

/** @param {Scene} scene @param {number} index */
function middleOf(scene, index) {
  const [top, bottom] = rowsOf(scene, index);
  return (top + bottom) / 2;
}

/** @param {Context} context @param {number[]} from @param {number[]} to @param {number} head */
function arrow(context, [x0, y0], [x1, y1], head) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  for (const side of head ? [-0.45, 0.45] : []) {
    context.moveTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
    context.lineTo(x1, y1);
  }
}

/** @param {Context} context @param {Scene} scene @param {number} height */
export function drawAxis(context, scene, height) {
  const least = ((scene.to - scene.from) * 100) / scene.width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  context.fillStyle = scene.colour("muted");
  context.fillText(`${seconds(scene.to - scene.from)} in view`, 12 - gutter, height / 2);
  for (let i = Math.ceil(scene.from / step), left = 40; i * step < scene.to && left--; i++) {
    const x = Math.round(xOf(scene, i * step));
    context.fillRect(x, height / 2 - 5, 1, height);
    if (x < scene.width - 50) context.fillText(`${moment(i * step, step)} s`, x + 5, height / 2);
  }
}

/** @param {Context} context @param {Scene} scene @param {Lane | undefined} selected */
export function drawNames(context, scene, selected) {
  const [first, end] = lanesInSight(scene);
  const stride = scene.pitch >= 13 ? 1 : 2 ** Math.ceil(Math.log2(22 / scene.pitch));
  context.clearRect(-gutter, 0, gutter, scene.height);
  for (let i = Math.ceil(first / stride) * stride; i < end; i += stride) {
    const y = Math.max(stride > 1 ? 7 : -99, middleOf(scene, i));
    context.fillStyle = scene.colour(scene.lanes[i] === selected ? "accent" : "ink");
    writeWithin(context, scene.lanes[i].name, 12 - gutter, y, gutter - 18);
  }
}

/** Returns whether they are too many to draw.
 * @param {Context} context @param {Scene} scene */
export function drawMessages(context, scene) {
  const [first, end] = lanesInSight(scene);
  const spans = scene.lanes.slice(first, end).map(({ messages }) => {
    const past = (/** @type {number} */ time) =>
      firstPast(messages.length, (i) => messages[i].end > time);
    return { messages, start: past(scene.from), stop: past(scene.to) };
  });
  const count = spans.reduce((sum, { start, stop }) => sum + stop - start, 0);
  if (count > Math.min(1500, 200 + 20 * spans.length)) return true;
  const indices = new Map(scene.lanes.map((lane, i) => [lane, i]));
  context.beginPath();
  spans.forEach(({ messages, start, stop }, row) => {
    // Those that arrive a little later may be under way.
    for (const { sent, end: received, sender } of messages.slice(start, stop + 8)) {
      const index = sender && indices.get(sender);
      if (index === undefined || sent > scene.to) continue;
      const from = [xOf(scene, sent), middleOf(scene, index)];
      const to = [xOf(scene, received), middleOf(scene, first + row)];
      arrow(context, from, to, scene.pitch >= 14 ? 6 : 0);
    }
  });
  context.strokeStyle = scene.colour("ink");
  context.globalAlpha = count > 100 ? 0.45 : 0.75;
  context.stroke();
  context.globalAlpha = 1;
  return false;
}

/** Joins the critical path where it passes from lane to lane.
 * @param {Context} context @param {Scene} scene */
export function drawCrossings(context, scene) {
  const parts = scene.lanes.map((lane) => within(lane.legs, scene.from, scene.to));
  const count = parts.reduce((sum, part) => sum + part.length, 0);
  if (count > 80 || scene.lanes.some((lane) => lane.resolution)) return;
  const legs = parts
    .flatMap((part, i) => part.map((leg) => ({ ...leg, y: rowsOf(scene, i)[0] })))
    .sort((a, b) => a.begin - b.begin);
  context.beginPath();
  legs.slice(1).forEach((leg, i) => {
    const from = [xOf(scene, legs[i].end), legs[i].y];
    arrow(context, from, [xOf(scene, leg.begin), leg.y], 0);
  });
  context.strokeStyle = scene.colour("ink");
  context.setLineDash([2, 3]);
  context.stroke();
  context.setLineDash([]);
}

/** @param {Context} context @param {Scene} scene @param {import("#timeline_details").Spot} spot */
export function drawSpot(context, scene, { lane, begin, end, wait }) {
  const [left, right] = [begin, end].map((time) =>
    Math.max(-9, Math.min(scene.width + 9, xOf(scene, time))),
  );
  const [own, cause] = [lane, wait?.cause].map((one) => (one ? scene.lanes.indexOf(one) : -1));
  context.beginPath();
  for (const index of [own, cause].filter((one) => one >= 0)) {
    const [top, bottom] = rowsOf(scene, index);
    context.rect(left, top, right - left, bottom - top);
  }
  if (own >= 0 && cause >= 0) {
    const x = (left + right) / 2;
    const edges = [rowsOf(scene, own), rowsOf(scene, cause)];
    const inset = Math.min(12, scene.pitch / 4) * Math.sign(own - cause);
    const down = Number(cause > own);
    arrow(context, [x, edges[0][down] + inset], [x, edges[1][1 - down] - inset], 8);
  }
  for (const [colour, width] of Object.entries({ panel: 4.5, ink: 2 })) {
    context.strokeStyle = scene.colour(colour);
    context.lineWidth = width;
    context.stroke();
  }
}

/** A track's mean in each pixel, or NaN. @param {Scene} scene
 * @param {import("#lanes").Track} track */
function meansOf(scene, { times, values }) {
  const { width } = scene;
  const sums = new Float32Array(2 * width);
  let i = firstPast(values.length, (at) => times[at + 1] > scene.from);
  for (; i < values.length && times[i] < scene.to; i++) {
    const [left, right] = [xOf(scene, times[i]), xOf(scene, times[i + 1])];
    if (!Number.isFinite(values[i])) continue;
    cover(sums, 0, width, left, right, values[i]);
    cover(sums, width, width, left, right, 1);
  }
  return Array.from({ length: width }, (_, x) => sums[x] / sums[width + x]);
}

/** One counter: the selected lane's, its process's, or else the first's, over a few of the others.
 * @param {Context} context @param {Scene} scene @param {import("#metrics").Metric} metric
 * @param {Lane | undefined} selected @param {number} height */
export function drawTrack(context, scene, metric, selected, height) {
  const owners = chronicle().lanes.filter(({ tracks }) => tracks.get(metric.id)?.values.length);
  const main =
    owners.find((lane) => lane === selected) ??
    owners.find(({ process }) => process === selected?.process) ??
    owners[0];
  const lines = [...owners.filter((lane) => lane !== main).slice(0, mostTrackLines), main]
    .flatMap((lane) => lane?.tracks.get(metric.id) ?? [])
    .map((track) => meansOf(scene, track));
  const known = [0, ...lines.flat().filter(Number.isFinite)];
  const [low, high] = [heaviest(known, (v) => -v), heaviest(known, (v) => v)];
  const yOf = (/** @type {number} */ v) => 8 + ((height - 12) * (high - v)) / (high - low || 1);
  for (const means of lines) {
    const isMain = means === lines.at(-1);
    context.fillStyle = context.strokeStyle = scene.colour(isMain ? "c1" : "muted");
    context.globalAlpha = isMain ? 0.16 : 0.5;
    context.beginPath();
    means.forEach((mean, x) => {
      if (!Number.isFinite(mean)) return;
      context[Number.isFinite(means[x - 1]) ? "lineTo" : "moveTo"](x, yOf(mean));
      if (isMain) context.fillRect(x, yOf(mean), 1, yOf(0) - yOf(mean));
    });
    if (isMain) context.globalAlpha = 1;
    context.stroke();
  }
  /** @param {number} value */
  const words = (value) => amount(metric, value) + (metric.isGauge ? "" : "/s");
  const range = low < 0 ? `${words(low)} to ${words(high)}` : `up to ${words(high)}`;
  // The gutter has no room for the library of a software-defined event; the tip names it.
  [metric.name.replace(/^sde:::.+?::/, ""), main?.name ?? "", range].forEach((text, i) => {
    context.fillStyle = scene.colour(i ? "muted" : "ink");
    writeWithin(context, text, 12 - gutter, 14 + 15 * i, gutter - 18);
  });
  return (/** @type {number} */ x) => {
    const mean = lines.at(-1)?.[x] ?? NaN;
    return Number.isFinite(mean) ? [metric.name, `${words(mean)} on ${main.name}`] : undefined;
  };
}
