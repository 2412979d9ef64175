// Call paths, as the timeline and the call tree both have them.

/**
 * Parents come first.
 * @typedef {{name: string, parent: number | null}[]} CallPaths
 */

const PATH_SEPARATOR = " > ";

/**
 * @param {CallPaths} paths
 * @param {number} path
 * @returns {number[]} From the root down to the path itself.
 */
export function lineage(paths, path) {
  const line = [];
  for (let at = /** @type {number | null} */ (path); at !== null; at = paths[at].parent) {
    line.push(at);
  }
  return line.reverse();
}

/**
 * @param {CallPaths} paths
 * @param {number} path
 */
export function pathText(paths, path) {
  return lineage(paths, path)
    .map((at) => paths[at].name)
    .join(PATH_SEPARATOR);
}

/**
 * Which paths have this text. A name may itself hold the separator, so the text is not split.
 * @param {CallPaths} paths
 * @param {string} text
 */
export function pathsWithText(paths, text) {
  const whole = text + PATH_SEPARATOR;
  /** @type {number[]} */
  const matched = [];
  for (const { name, parent } of paths) {
    const from = parent === null ? 0 : matched[parent];
    const step = name + PATH_SEPARATOR;
    matched.push(from >= 0 && whole.startsWith(step, from) ? from + step.length : -1);
  }
  return matched.map((length) => length === whole.length);
}

/**
 * Which paths have one of these texts.
 * @param {CallPaths} paths
 * @param {string[]} texts
 */
export function pathsAmong(paths, texts) {
  const matches = texts.map((text) => pathsWithText(paths, text));
  return paths.map((_, path) => matches.some((matched) => matched[path]));
}

/**
 * Which paths end in a routine whose name holds the text, in any letter case.
 * @param {CallPaths} paths
 * @param {string} text
 */
export function pathsNamed(paths, text) {
  const wanted = text.trim().toLowerCase();
  return paths.map(({ name }) => name.toLowerCase().includes(wanted));
}

/**
 * @param {CallPaths} paths
 * @param {boolean[]} chosen
 * @returns {boolean[]} The chosen paths and all that they call.
 */
export function withCallees(paths, chosen) {
  const all = [...chosen];
  paths.forEach(({ parent }, path) => (all[path] ||= parent !== null && all[parent]));
  return all;
}
