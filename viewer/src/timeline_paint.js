// Paints lanes. Where a pixel is too narrow for the slices in it, they are stacked by their shares
// of its time, so that no kind of work hides another however far out the view is.
import { frameOf } from "#data";
import { h, writeWithin } from "#dom";
import { sliceAt, within } from "#lanes";
import { channels, colours, inkOn } from "#palette";

/** @typedef {import("#lanes").Lane} Lane */

/**
 * @typedef {object} Scene
 * @property {Lane[]} lanes
 * @property {number} from
 * @property {number} to
 * @property {number} width
 * @property {number} height
 * @property {number} pitch from one lane to the next
 * @property {number} scroll
 * @property {(layer: string) => boolean} shows
 * @property {ReturnType<typeof import("#palette").colouringAt>} colouring
 * @property {(name: string) => string} colour
 */

const [waiting, critical, layers] = [0, 1, 2].map((i) => colours.length + i);
const denseColumn = 6;
const leastStackedHeight = 6;
const leastCaptionedHeight = 16;

/** @param {Scene} scene @param {number} time */
export const xOf = ({ from, to, width }, time) => ((time - from) * width) / (to - from);

/** Adds a weight to each pixel by the part of it that lies between two edges.
 * @param {Float32Array} sums @param {number} start of the layer @param {number} width
 * @param {number} left @param {number} right @param {number} weight */
export function cover(sums, start, width, left, right, weight) {
  if (left < 0) left = 0;
  if (right > width) right = width;
  for (let x = Math.floor(left); x < right; x++)
    sums[start + x] += ((right < x + 1 ? right : x + 1) - (left > x ? left : x)) * weight;
}

/** @param {Scene} scene @param {Lane} lane @param {Float32Array} sums @param {number} weight */
function addLane(scene, lane, sums, weight) {
  const { from, to, width } = scene;
  const { times, words, spacing } = lane;
  const { numbers } = scene.colouring;
  const scale = width / (to - from);
  for (let i = sliceAt(lane, from); i < words.length && times[i] < to; i++) {
    const path = words[i] >> 1;
    const left = (times[i] - from) * scale;
    if (path)
      cover(sums, numbers[path] * width, width, left, (times[i + 1] - from) * scale, weight);
  }
  /** @param {number} layer @param {number} begin @param {number} end @param {number} time */
  const add = (layer, begin, end, time) => {
    const density = (weight * time) / (end - begin);
    cover(sums, layer * width, width, (begin - from) * scale, (end - from) * scale, density);
  };
  for (const wait of scene.shows("w") ? within(lane.waits, from - spacing, to + spacing) : []) {
    const length = wait.end - wait.begin;
    const isSpread = wait.count > 1 && length < spacing / 2 && length * scale < 3;
    if (!isSpread) add(waiting, wait.begin, wait.end, length);
    if (wait.count === 1) continue;
    const start = times[0] + spacing * Math.floor((wait.begin - times[0]) / spacing);
    const end = length > spacing ? wait.begin : start + spacing;
    add(waiting, start, end, wait.rest + (isSpread ? length : 0));
  }
  for (const leg of scene.shows("c") ? within(lane.legs, from, to) : [])
    add(critical, leg.begin, leg.end, leg.covered / weight);
}

/** Where each pixel holds a few slices, their shares jump about. Wider columns are calmer.
 * @param {Float32Array} sums @param {number} width */
function smooth(sums, width) {
  for (let start = 0; start < sums.length; start += width)
    for (let x = start; x < start + width; x += denseColumn) {
      const end = Math.min(x + denseColumn, start + width);
      let sum = 0;
      for (let i = x; i < end; i++) sum += sums[i];
      if (sum) sums.fill(sum / (end - x), x, end);
    }
}

/** @param {number[]} colour @param {number} shade */
const pixelOf = ([red, green, blue], shade = 1) =>
  0xff000000 | ((blue * shade) << 16) | ((green * shade) << 8) | (red * shade);

/** @param {Uint32Array} pixels @param {Float32Array} sums @param {number[][]} palette
 * @param {number} width @param {number} top @param {number} bottom */
function paintStacked(pixels, sums, palette, width, top, bottom) {
  const height = bottom - top;
  const solid = palette.map((colour) => pixelOf(colour));
  const stripe = pixelOf(palette[waiting], 0.84);
  for (let x = 0; x < width; x++) {
    for (let layer = 0, sum = 0, y = bottom - 1; layer < waiting; layer++) {
      sum += sums[layer * width + x];
      const end = Math.max(top, bottom - Math.round(sum * height));
      for (; y >= end; y--) pixels[y * width + x] = solid[layer];
    }
    const end = Math.max(top, bottom - Math.round(sums[waiting * width + x] * height));
    for (let y = bottom - 1; y >= end; y--)
      pixels[y * width + x] = (x + y) % 7 < 2 ? stripe : solid[waiting];
    const thickness = Math.min(1, sums[critical * width + x]) * (height > 20 ? 4 : 2);
    for (let y = top; y < top + Math.round(thickness); y++) pixels[y * width + x] = solid[critical];
  }
}

/** @type {typeof paintStacked} */
function paintBlended(pixels, sums, palette, width, top, bottom) {
  const mix = new Float32Array(4 * width);
  for (let layer = 0; layer < layers; layer++) {
    const [red, green, blue] = palette[layer];
    for (let x = 0, at = 0; x < width; x++, at += 4) {
      let share = sums[layer * width + x];
      if (share === 0) continue;
      if (share > 1) share = 1;
      const kept = layer < waiting ? 1 : 1 - share;
      mix[at] = mix[at] * kept + red * share;
      mix[at + 1] = mix[at + 1] * kept + green * share;
      mix[at + 2] = mix[at + 2] * kept + blue * share;
      mix[at + 3] = mix[at + 3] * kept + share;
    }
  }
  for (let x = 0, at = 0; x < width; x++, at += 4) {
    const all = mix[at + 3];
    if (all === 0) continue;
    const colour = (mix[at] / all) | ((mix[at + 1] / all) << 8) | ((mix[at + 2] / all) << 16);
    for (let y = top; y < bottom; y++)
      pixels[y * width + x] = colour | ((Math.min(1, all) * 255) << 24);
  }
}

/** Names the stretches that are wide enough, and marks where they begin.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Lane} lane
 * @param {number} top @param {number} bottom */
function caption(context, scene, lane, top, bottom) {
  const { times, words } = lane;
  const { shown, numbers } = scene.colouring;
  const narrowest = (8 * (scene.to - scene.from)) / scene.width;
  const nameAt = (/** @type {number} */ i) => frameOf(shown[words[i] >> 1]).name;
  for (let i = sliceAt(lane, scene.from), end; i < words.length && times[i] < scene.to; i = end) {
    const name = nameAt(i);
    for (end = i + 1; end < words.length && times[end] < scene.to && nameAt(end) === name;) end++;
    if (times[end] - times[i] < narrowest || !name) continue;
    const left = Math.max(0, xOf(scene, times[i]));
    const right = Math.min(scene.width, xOf(scene, times[end]));
    context.fillStyle = scene.colour("panel");
    if (left > 0) context.fillRect(Math.round(left), top, 0.6, bottom - top);
    const time = Math.max(times[i], scene.from) + 2 * narrowest;
    const isWaiting = scene.shows("w") && within(lane.waits, time, time).length > 0;
    context.fillStyle = inkOn(scene.colour(isWaiting ? "wait" : colours[numbers[words[i] >> 1]]));
    if (right - left > 34)
      writeWithin(context, name, left + 5, (top + bottom) / 2, right - left - 9);
  }
}

/** The rows that a lane fills, without the space above it.
 * @param {Scene} scene @param {number} index @param {number} count of lanes */
export function rowsOf({ pitch, scroll }, index, count = 1) {
  const space = pitch >= 30 ? 8 : pitch >= 14 ? 2 : pitch >= 7 ? 1 : 0;
  return [Math.round(index * pitch - scroll) + space, Math.round((index + count) * pitch - scroll)];
}

/** The first lane in sight, and the one after the last. @param {Scene} scene */
export const lanesInSight = ({ lanes, pitch, scroll, height }) => [
  Math.floor(scroll / pitch),
  Math.min(lanes.length, Math.ceil((scroll + height) / pitch)),
];

const picture = h("canvas");

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
export function paintLanes(context, scene) {
  const { lanes, width, height, pitch } = scene;
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const palette = [...colours, "wait", "ink"].map((name) => channels(scene.colour(name)));
  const sums = new Float32Array(layers * width);
  const together = Math.ceil(2 / pitch);
  const [first, end] = lanesInSight(scene);
  for (let index = first; index < end; index += together) {
    const band = lanes.slice(index, index + together);
    sums.fill(0);
    for (const lane of band) addLane(scene, lane, sums, 1 / band.length);
    const slices = sliceAt(band[0], scene.to) - sliceAt(band[0], scene.from);
    if (pitch >= leastCaptionedHeight && slices > width) smooth(sums, width);
    const [top, bottom] = rowsOf(scene, index, band.length);
    const paint = pitch >= leastStackedHeight ? paintStacked : paintBlended;
    paint(pixels, sums, palette, width, top, bottom);
  }
  [picture.width, picture.height] = [width, height];
  picture.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(picture, 0, 0);
  for (let index = first; pitch >= leastCaptionedHeight && index < end; index++) {
    const [top, bottom] = rowsOf(scene, index);
    caption(context, scene, lanes[index], top, bottom);
  }
}
