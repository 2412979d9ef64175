// Numbers and names in words.

/** @typedef {[number, string]} Unit */

/** @type {Unit[]} */
const TIME_UNITS = [
  [1e-9, "ns"],
  [1e-6, "\u00b5s"],
  [1e-3, "ms"],
  [1, "s"],
];
/** @type {Unit[]} */
const BYTE_UNITS = [
  [1, "B"],
  [2 ** 10, "KiB"],
  [2 ** 20, "MiB"],
  [2 ** 30, "GiB"],
];
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function unitFor(value, units) {
  return units.filter(([size]) => size <= Math.abs(value) * 1.0005).at(-1) ?? units[0];
}

/** @param {number | null} value */
export function formatSeconds(value) {
  if (value === null) return "NA";
  // These are the units of the text that R writes.
  if (Math.abs(value) >= 0.1 && Math.abs(value) < 1) return `${value.toFixed(2)} s`;
  const [size, name] = unitFor(value || 1, [...TIME_UNITS, [3600, "h"]]);
  return `${THREE_DIGITS.format(value / size)} ${name}`;
}

/** @param {number} value */
export function formatBytes(value) {
  const [size, name] = unitFor(value, BYTE_UNITS);
  return `${THREE_DIGITS.format(value / size)} ${name}`;
}

/** @param {number | null} value */
export function formatCount(value) {
  return value === null ? "NA" : WHOLE.format(value);
}

/** @param {number} share */
export function formatPercent(share) {
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

/**
 * A number with just the decimals that tell it from one that is `step` away.
 * @param {number} value
 * @param {number} step
 */
export function formatToStep(value, step) {
  return value.toFixed(Math.max(0, Math.min(12, Math.ceil(-Math.log10(step) - 1e-6))));
}

/**
 * @param {number} time
 * @param {number} step What must be told apart.
 * @param {number} largest The largest of the times that share the unit.
 */
export function formatInstant(time, step, largest = time) {
  const [size, name] = unitFor(largest || 1, TIME_UNITS);
  return `${formatToStep(time / size, step / size)} ${name}`;
}

/**
 * @param {string} text
 * @param {number} most Characters.
 */
export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}\u2026` : text;
}
