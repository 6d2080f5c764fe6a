// One value for each rank, as a chart with its least, mean and most.
import { heaviest } from "#data";
import { addTip, h, surface } from "#dom";
import { amount } from "#format";
import { peers } from "#places";

/** @typedef {import("#places").Place} Place */

/**
 * @param {import("#metrics").Metric} metric @param {(place: Place) => number} valueAt
 * @param {number} width @param {(name: string) => string} colour
 * @param {(place: Place) => void} choose
 */
export function spreadChart(metric, valueAt, width, colour, choose) {
  const height = 64;
  const values = peers.map(valueAt).map((value) => (Number.isFinite(value) ? value : 0));
  const [least, most] = [heaviest(values, (v) => -v) ?? 0, heaviest(values, (v) => v) ?? 0];
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const [low, high] = [Math.min(0, least), Math.max(0, most)];
  const yOf = (/** @type {number} */ value) => (height * (high - value)) / (high - low || 1);
  const canvas = h("canvas", { role: "img", "aria-label": `${metric.name} by rank` });
  const context = surface(canvas, width, height);
  const step = width / values.length;
  const gap = step > 4 ? Math.max(1, step * 0.18) : 0;
  // Where ranks share a pixel, the solid part is their least and the pale part their most.
  const together = Math.ceil(1 / step);
  for (let i = 0; i < values.length; i += together) {
    const group = values.slice(i, i + together);
    const [left, right] = [i, i + together].map((edge) => Math.round(edge * step));
    context.fillStyle = colour("c1");
    for (const value of [Math.max(...group), Math.min(...group)]) {
      context.globalAlpha = 0.6;
      context.fillRect(left + gap / 2, yOf(0), right - left - gap, yOf(value) - yOf(0));
    }
  }
  context.globalAlpha = 1;
  context.strokeStyle = colour("ink");
  context.setLineDash([3, 3]);
  if (high > low) context.strokeRect(-1, Math.round(yOf(mean)) + 0.5, width + 2, 2 * height);

  const under = (/** @type {number} */ x) => {
    const first = Math.min(values.length - 1, Math.max(0, Math.floor(x / step)));
    const near = [...values.keys()].slice(first, first + together);
    return heaviest(near, (i) => values[i]);
  };
  addTip(canvas, (x) => [h("b", {}, peers[under(x)].name), amount(metric, values[under(x)])]);
  canvas.addEventListener("click", (event) => choose(peers[under(event.offsetX)]));
  /** @param {string} name @param {number} value */
  const figure = (name, value) =>
    h("div", {}, h("b", {}, amount(metric, value)), h("span", "hint", name));
  const who = (/** @type {number} */ value) =>
    most > least ? `, ${peers[values.indexOf(value)].name}` : "";
  const figures = [
    figure(`min${who(least)}`, least),
    figure("mean", mean),
    figure(`max${who(most)}`, most),
  ];
  return h("div", "spread", canvas, h("div", "figures", figures));
}
