// The metrics' values, which the page only adds up, and the metrics that formulas derive from them.
import { locations, page, parents, pathCount } from "#data";
import { parseFormula } from "#formula";
import { Packet } from "#packet";
import { chosenPlace } from "#places";
import { state } from "#state";

/**
 * @typedef {object} Metric
 * @property {number} id
 * @property {string} name
 * @property {string} unit
 * @property {string} suffix
 * @property {string} meaning
 * @property {number} parent
 * @property {boolean} isGauge
 * @property {boolean} hasValues
 * @property {{line: string, operands: Metric[], evaluate: import("#formula").Term}} [formula]
 */

/** @type {Metric[]} */
export const recorded = page.metrics.map((metric, id) => ({ ...metric, id }));

/** @template Key, Value @param {(key: Key) => Value} make */
export function remembered(make) {
  /** @type {Map<Key, Value>} */
  const made = new Map();
  return (/** @type {Key} */ key) => {
    if (!made.has(key)) made.set(key, make(key));
    return /** @type {Value} */ (made.get(key));
  };
}

/** Throws an Error for people. @param {string} line @param {Metric[]} known @returns {Metric} */
export function derive(line, known) {
  const [, given, text] = /^(?:([^="]*)=)?(.*)$/s.exec(line) ?? [];
  const name = given?.trim() || text.trim();
  const find = (/** @type {string} */ wanted) =>
    known.find((metric) => metric.name && metric.name.toLowerCase() === wanted.toLowerCase());
  const { names, evaluate, keepsUnit } = parseFormula(text);
  const operands = names.map((operand) => {
    const metric = find(operand);
    if (!metric) throw new Error(`There is no metric “${operand}”.`);
    return metric;
  });
  if (!operands.length) throw new Error("A formula needs a metric.");
  if (find(name)) throw new Error(`There is a metric “${name}” already.`);
  const [{ unit, suffix }] = operands;
  const isSum = keepsUnit && operands.every((one) => one.unit === unit && one.suffix === suffix);
  return {
    id: known.length,
    name,
    unit: isSum ? unit : "reading",
    suffix: isSum ? suffix : "",
    meaning: text.trim(),
    parent: -1,
    isGauge: false,
    hasValues: true,
    formula: { line, operands, evaluate },
  };
}

const withFormulas = remembered((/** @type {string} */ formulas) => {
  const all = [...recorded];
  for (const line of formulas.split("\n").filter(Boolean)) {
    try {
      all.push(derive(line, all));
    } catch {
      // It came with the URL, perhaps from another run's page.
    }
  }
  return all;
});

export const allMetrics = () => withFormulas(state.formulas);

export const chosenMetric = () =>
  allMetrics().find(({ name }) => name === state.metric) ?? recorded[page.firstMetric];

/** A formula applies to sums, so that a ratio is right at each level.
 * @param {Metric} metric @param {(base: Metric) => number} sumOf @returns {number} */
export function valueOf(metric, sumOf) {
  const formula = metric.formula;
  if (!formula) return sumOf(metric);
  return formula.evaluate(formula.operands.map((operand) => valueOf(operand, sumOf)));
}

/** The recorded metrics that it rests on. @param {Metric} metric @returns {Metric[]} */
export const basesOf = (metric) => metric.formula?.operands.flatMap(basesOf) ?? [metric];

/** Whether its parts make up a whole. @param {Metric} metric */
export const addsUp = (metric) => (metric.formula ? metric.unit !== "reading" : !metric.isGauge);

/** See values_pack. An entry is a path; its cells, if the page has them, are its locations. */
export const valuesOf = remembered((/** @type {Metric} */ metric) => {
  const packet = new Packet(`${metric.id}`);
  const scale = metric.unit === "seconds" ? 2e9 : 2;
  const value = () => {
    const word = packet.number();
    return word === 1 ? packet.real() : word / scale;
  };
  /** @type {{path: number, sum: number, first: number, end: number}[]} */
  const entries = [];
  const cellLocations = new Uint32Array(packet.bytes.length >> 1);
  const cellValues = new Float64Array(cellLocations.length);
  let end = 0;
  for (let step, path = 0; (step = packet.number());) {
    const [sum, first] = [value(), end];
    for (let left = packet.number(), location = 0; left > 0; left--, end++) {
      cellLocations[end] = location += packet.number();
      cellValues[end] = value();
    }
    entries.push({ path: (path += step), sum, first, end });
  }
  const totals = new Float64Array(locations.length);
  for (let left = packet.number(), location = 0; left > 0; left--)
    totals[(location += packet.number())] = value();
  return { entries, cellLocations, cellValues, totals };
});

/** @param {ArrayLike<number>} values @param {Iterable<number>} indices */
export function sumOver(values, indices) {
  let sum = 0;
  for (const index of indices) sum += values[index];
  return sum;
}

/** @param {Metric} metric @param {import("#places").Place | undefined} place */
function addUpPaths(metric, place) {
  const { entries, cellLocations, cellValues } = valuesOf(metric);
  const isIn = new Uint8Array(locations.length);
  for (const location of place?.locations ?? []) isIn[location] = 1;
  const exclusive = new Float64Array(pathCount);
  let isPartial = false;
  for (const { path, sum, first, end } of entries) {
    if (!place) exclusive[path] = sum;
    else if (first === end) isPartial = true;
    for (let cell = first; place && cell < end; cell++)
      if (isIn[cellLocations[cell]]) exclusive[path] += cellValues[cell];
  }
  const inclusive = exclusive.slice();
  const weight = exclusive.map(Math.abs); // values of both signs do not cancel in it
  for (let path = pathCount - 1; path > 0; path--) {
    inclusive[parents[path]] += inclusive[path];
    weight[parents[path]] += weight[path];
  }
  return { exclusive, inclusive, weight, isPartial, isSigned: exclusive.some((v) => v < 0) };
}

export const overAll = remembered((/** @type {Metric} */ base) => addUpPaths(base, undefined));

let filtered = { where: "", of: overAll };

/** A recorded metric's values by path, over the chosen locations. @param {Metric} base */
export function byPath(base) {
  if (filtered.where !== state.where) {
    const place = chosenPlace();
    const of = remembered((/** @type {Metric} */ metric) => addUpPaths(metric, place));
    filtered = { where: state.where, of: place ? of : overAll };
  }
  return filtered.of(base);
}

/** `unsplit` is the share that lies on paths whose locations the page has no room for.
 * @param {Metric} base @param {Uint8Array} [isIn] by path; all paths without it */
export function byLocation(base, isIn) {
  const { entries, cellLocations, cellValues, totals } = valuesOf(base);
  if (!isIn) return { values: totals, unsplit: 0 };
  const values = new Float64Array(locations.length);
  let [whole, unsplit] = [0, 0];
  for (const { path, sum, first, end } of entries) {
    if (!isIn[path]) continue;
    whole += Math.abs(sum);
    if (first === end) unsplit += Math.abs(sum);
    for (let cell = first; cell < end; cell++) values[cellLocations[cell]] += cellValues[cell];
  }
  return { values, unsplit: unsplit && unsplit / whole };
}
