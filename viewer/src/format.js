// Numbers as people read them.

const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
export const count = (value) => grouped.format(value);

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} value @returns {string} */
export function seconds(value) {
  if (value < 0) return `−${seconds(-value)}`;
  if (value >= 99.95) return `${count(value)} s`;
  if (value >= 0.0995) return `${value.toFixed(value >= 9.995 ? 1 : 2)} s`;
  if (value >= 0.0009995) return `${(value * 1e3).toFixed(value < 0.00995 ? 1 : 0)} ms`;
  if (value >= 0.9995e-6) return `${(value * 1e6).toFixed(value < 9.95e-6 ? 1 : 0)} µs`;
  return value > 0 ? `${(value * 1e9).toFixed(0)} ns` : "0";
}

/** Three digits and a prefix. @param {number} value @param {string} unit */
function scaled(value, unit) {
  let power = 0;
  while (Math.abs(value) >= 999.5 * 1000 ** power && power < 6) power++;
  const digits = Number((value / 1000 ** power).toPrecision(3));
  const prefix = " kMGTPE"[power].trim();
  return (unit.length > 1 ? `${digits}${prefix} ${unit}` : `${digits} ${prefix}${unit}`).trim();
}

/** @param {number} part @param {number} whole */
export function share(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  const size = Math.abs(percent);
  return `${size < 0.05 ? 0 : percent.toFixed(size < 0.95 ? 1 : 0)}%`;
}

/** @param {{unit: string, suffix: string}} metric @param {number} value */
export function amount(metric, value) {
  if (!Number.isFinite(value)) return "–";
  if (metric.unit === "seconds") return seconds(value);
  if (metric.suffix === "ns") return seconds(value / 1e9);
  if (metric.unit === "bytes" || metric.suffix === "bytes") return scaled(value, "B");
  if (metric.unit === "count" && value >= 100 && value < 1e7) return count(value);
  return scaled(value, /^[#1]$/.test(metric.suffix) ? "" : metric.suffix);
}

/** A time of the run, with the digits that a step needs.
 * @param {number} time @param {number} step */
export function moment(time, step) {
  return time.toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9))));
}
