// One lane's whole call stack over time, in the room that a few lanes leave under them.
import { depths, frameOf, parents } from "#data";
import { writeWithin } from "#dom";
import { sliceAt } from "#lanes";
import { colouringAt, inkOn } from "#palette";
import { gutter } from "#timeline_marks";

const levelHeight = 20;

/** Each pixel shows the stack at its middle.
 * @param {CanvasRenderingContext2D} context @param {import("#timeline_paint").Scene} scene
 * @param {import("#lanes").Lane} lane @param {number} top */
export function drawStack(context, scene, lane, top) {
  const { from, to, width, height } = scene;
  const paths = Array.from({ length: width }, (_, x) => {
    const time = from + ((x + 0.5) * (to - from)) / width;
    return time < lane.times[0] ? 0 : lane.words[sliceAt(lane, time)] >> 1;
  });
  const levels = Math.floor((height - top) / levelHeight);
  if (levels < 2) return;
  context.fillStyle = scene.colour("muted");
  ["call stack of", lane.name].forEach((text, i) =>
    writeWithin(context, text, 12 - gutter, top + 10 + 16 * i, gutter - 18),
  );
  for (let level = levels; level > 0; level--) {
    const frames = paths.map((path, x) => {
      while (depths[path] > level) path = paths[x] = parents[path];
      return depths[path] === level ? frameOf(path) : undefined;
    });
    const y = top + (level - 1) * levelHeight;
    for (let x = 0, end; x < width; x = end) {
      const frame = frames[x];
      for (end = x + 1; end < width && frames[end]?.name === frame?.name;) end++;
      if (!frame) continue;
      const ground = scene.colour(colouringAt(Infinity).colourOf(frame));
      context.fillStyle = ground;
      context.fillRect(x, y, end - x - (end - x > 5 ? 1 : 0), levelHeight - 1);
      context.fillStyle = inkOn(ground);
      if (end - x > 34) writeWithin(context, frame.name, x + 5, y + 10, end - x - 9);
    }
  }
}
