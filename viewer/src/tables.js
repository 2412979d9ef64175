// Sorts and searches the page's tables. The rows that do not fit wait in a template.

import { element } from "./dom.js";
import { formatCount } from "./format.js";

/** A shorter table needs no search. */
const FEWEST_TO_SEARCH = 16;

/** @param {HTMLTableCellElement} cell */
function cellKey(cell) {
  const { value } = cell.dataset;
  if (value === undefined) return cell.textContent?.toLowerCase() || null;
  return value === "" ? null : Number(value);
}

/**
 * Unknown values go last in either direction.
 * @param {number | string | null} a
 * @param {number | string | null} b
 * @param {number} direction 1 or -1.
 */
export function compareKeys(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (Number(a > b) - Number(a < b));
}

/**
 * @param {HTMLElement} frame
 * @param {HTMLTableElement} table
 */
function makeLive(frame, table) {
  const [body, headings] = [table.tBodies[0], [...table.rows[0].cells]];
  const room = body.rows.length;
  const further = frame.querySelector("template")?.content.querySelectorAll("tr") ?? [];
  let rows = [...body.rows, ...further];
  const label = `Search the table ${frame.closest("section")?.querySelector("h2")?.textContent}`;
  const search = element("input", { type: "search", placeholder: "Search", "aria-label": label });
  const count = element("span", { class: "note", role: "status" });
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const fits = (/** @type {HTMLTableCellElement} */ cell) =>
      cell.textContent?.toLowerCase().includes(wanted);
    const found = wanted ? rows.filter((row) => [...row.cells].some(fits)) : rows;
    body.replaceChildren(...found.slice(0, room));
    const [shown, all] = [body.rows.length, found.length].map(formatCount);
    const of = wanted ? ` found among ${formatCount(rows.length)}` : "";
    count.textContent = `${shown === all ? all : `${shown} of ${all}`} rows${of}`;
  };
  for (const heading of headings) {
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const isAscending = before ? before === "descending" : !heading.classList.contains("number");
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
      rows = rows
        .map((row) => ({ row, key: cellKey(row.cells[heading.cellIndex]) }))
        .sort((a, b) => compareKeys(a.key, b.key, isAscending ? 1 : -1))
        .map(({ row }) => row);
      show();
    };
  }
  if (rows.length < FEWEST_TO_SEARCH && rows.length === room) return;
  search.oninput = show;
  frame.before(element("div", { class: "controls" }, search, count));
  show();
}

export function makeTablesLive() {
  for (const table of document.querySelectorAll("section:not(#tree) .table table")) {
    if (table instanceof HTMLTableElement && table.parentElement)
      makeLive(table.parentElement, table);
  }
}
