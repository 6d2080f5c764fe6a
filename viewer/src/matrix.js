// Who sends to whom, and who waits for whom.
import { locations, page } from "#data";
import { addKeys, addTip, button, fill, h, press, surface } from "#dom";
import { amount } from "#format";
import { Packet } from "#packet";
import { channels, inkOn, theme } from "#palette";
import { change, state } from "#state";

// In the order of matrix_pack.
const measures = [
  { name: "Bytes", unit: "bytes", rows: "sender", columns: "receiver", verb: "sent to" },
  { name: "Messages", unit: "count", rows: "sender", columns: "receiver", verb: "sent to" },
  { name: "Waiting", unit: "seconds", rows: "waiter", columns: "cause", verb: "waited for" },
  { name: "One-sided", unit: "bytes", rows: "origin", columns: "target", verb: "accessed" },
].map((measure, index) => ({ ...measure, index, suffix: "" }));

const margin = 44;

function readPairs() {
  const packet = new Packet("matrix");
  const block = packet.number();
  const pairs = [];
  while (packet.hasMore()) {
    const [row, column] = [packet.number(), packet.number()];
    const values = measures.map(
      ({ unit }) => packet.number() / (unit === "seconds" ? page.ticksPerSecond : 1),
    );
    pairs.push({ row, column, values });
  }
  const last = pairs.reduce((most, { row, column }) => Math.max(most, row, column), 0);
  const ranks = locations.filter(({ isHelper }) => !isHelper).at(-1)?.process ?? 0;
  return { block, pairs, size: Math.max(last, Math.floor(ranks / block)) + 1 };
}

/** From the palest to the strongest. @param {(name: string) => string} colour */
function rampOf(colour) {
  const stops = ["ramp0", "ramp1", "ramp2"].map((name) => channels(colour(name)));
  return Array.from({ length: 64 }, (_, i) => {
    const [from, part] = [i >> 5, (i % 32) / 31];
    const mixed = stops[from].map((value, c) => value + (stops[from + 1][c] - value) * part);
    return `#${mixed.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
  });
}

/** @returns {import("#dom").View | undefined} */
export function matrixCard() {
  const { block, pairs, size } = readPairs();
  const present = measures.filter(({ index }) => pairs.some(({ values }) => values[index]));
  if (!present.length) return undefined;
  const chosen = () => present.find(({ name }) => name === state.pairs) ?? present[0];
  const switches = present.map(({ name }) =>
    button(name, () => change({ pairs: name }), { id: `pairs-${name}` }),
  );
  const canvas = h("canvas", { id: "matrix", tabindex: 0, role: "img", "aria-label": "Matrix" });
  const scale = h("div", "scale");
  const reading = h("p", { id: "pair", class: "hint", "aria-live": "polite" });
  const head = h(
    "header",
    "line",
    h("h2", {}, "Communication"),
    h("span", "switch last", switches),
  );
  const element = h("section", "card matrix", head, canvas, scale, reading);

  // Where there are more ranks than pixels, a cell is the sum of several.
  let [cells, together, step] = [1, 1, 1];
  let values = new Float64Array(1);
  let cursor = [-1, -1];

  /** @param {number[]} cell */
  function describe([row, column]) {
    if (Math.min(row, column) < 0 || Math.max(row, column) >= cells) return undefined;
    const span = together * block;
    const [who, whom] = [row, column].map((i) =>
      span > 1 ? `ranks ${i * span}–${(i + 1) * span - 1}` : `rank ${i}`,
    );
    return `${who} ${chosen().verb} ${whom}: ${amount(chosen(), values[row * cells + column])}`;
  }
  /** @param {number} x @param {number} y */
  const cellAt = (x, y) => [y, x].map((at) => Math.floor((at - margin) / step));
  /** @param {number[]} cell */
  function point(cell) {
    cursor = cell.map((at) => Math.max(0, Math.min(cells - 1, at)));
    update();
  }
  addTip(canvas, (x, y) => (describe(cellAt(x, y)) ? [describe(cellAt(x, y))] : undefined));
  canvas.addEventListener("click", (event) => point(cellAt(event.offsetX, event.offsetY)));
  addKeys(canvas, {
    ArrowUp: () => point([cursor[0] - 1, cursor[1]]),
    ArrowDown: () => point([cursor[0] + 1, cursor[1]]),
    ArrowLeft: () => point([cursor[0], cursor[1] - 1]),
    ArrowRight: () => point([cursor[0], cursor[1] + 1]),
  });

  /** @param {CanvasRenderingContext2D} context @param {number} side */
  function drawAxes(context, side) {
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2(34 / step)));
    for (let i = 0; i < cells; i += stride) {
      context.fillText(`${i * together * block}`, margin + (i + 0.5) * step, margin - 10);
      context.fillText(`${i * together * block}`, margin - 15, margin + (i + 0.5) * step);
    }
    context.fillText(chosen().columns, margin + side / 2, 10);
    context.rotate(-Math.PI / 2);
    context.fillText(chosen().rows, -margin - side / 2, 7);
  }

  function update() {
    const [measure, colour] = [chosen(), theme()];
    switches.forEach((one, i) => press(one, present[i] === measure));
    const side = Math.min(head.clientWidth - margin, 130 * size);
    together = 2 ** Math.max(0, Math.ceil(Math.log2((3 * size) / side)));
    cells = Math.ceil(size / together);
    step = side / cells;
    values = new Float64Array(cells * cells);
    for (const pair of pairs) {
      const cell = Math.floor(pair.row / together) * cells + Math.floor(pair.column / together);
      values[cell] += pair.values[measure.index];
    }
    const [most, ramp] = [values.reduce((a, b) => Math.max(a, b)), rampOf(colour)];
    const context = surface(canvas, side + margin, side + margin);
    const edge = (/** @type {number} */ i) => margin + Math.round(i * step);
    const gap = step > 8 ? 1 : 0;
    context.textAlign = "center";
    context.fillStyle = colour("ground");
    context.fillRect(margin, margin, side, side);
    values.forEach((value, i) => {
      if (!value) return;
      const [row, column] = [Math.floor(i / cells), i % cells];
      const [x, y] = [edge(column), edge(row)];
      const ground = (context.fillStyle = ramp[Math.round((63 * value) / most)]);
      context.fillRect(x, y, edge(column + 1) - x - gap, edge(row + 1) - y - gap);
      context.fillStyle = inkOn(ground);
      if (step > 52) context.fillText(amount(measure, value), x + step / 2, y + step / 2);
    });
    context.strokeStyle = colour("wait");
    context.lineWidth = 2;
    if (cursor[0] >= 0) context.strokeRect(edge(cursor[1]), edge(cursor[0]), step, step);
    context.fillStyle = colour("muted");
    drawAxes(context, side);
    fill(scale, "0", h("span", "ramp"), amount(measure, most));
    const scope = measure.rows === "sender" ? "Collectives are not counted here." : "";
    reading.textContent = describe(cursor) ?? scope;
  }

  return { element, update };
}
