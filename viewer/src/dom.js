// The page's elements and data. Text only ever enters the page as text, never as markup.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function one(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page lacks ${selector}.`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * Terms and their values, without those that have none.
 * @param {[string, string | null | false][]} facts
 */
export function factList(facts) {
  const pairs = facts.flatMap(([term, value]) =>
    value ? [element("dt", {}, term), element("dd", {}, value)] : [],
  );
  return element("dl", {}, ...pairs);
}

/**
 * @param {string} name
 * @returns {any} The data block of that name, or null.
 */
export function readData(name) {
  return JSON.parse(document.getElementById(`data-${name}`)?.textContent ?? "null");
}

/**
 * @param {string} name A data block that holds a table by columns.
 * @returns {any[]} Its rows.
 */
export function readRows(name) {
  /** @type {[string, unknown[]][]} */
  const columns = Object.entries(readData(name) ?? {});
  return (columns[0]?.[1] ?? []).map((_, row) =>
    Object.fromEntries(columns.map(([column, values]) => [column, values[row]])),
  );
}

/**
 * Gives a canvas the screen's resolution, and returns a cleared context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function clearedContext(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(across / width, 0, 0, down / height, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
