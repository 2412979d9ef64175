// Sorts the page's tables by a click on a heading.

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
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortTable(table, heading) {
  const before = heading.getAttribute("aria-sort");
  const isAscending = before ? before === "descending" : !heading.classList.contains("number");
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  const body = table.tBodies[0];
  const rows = Array.from(body.rows, (row) => ({
    row,
    key: cellKey(row.cells[heading.cellIndex]),
  }));
  rows.sort((a, b) => compareKeys(a.key, b.key, isAscending ? 1 : -1));
  for (const { row } of rows) body.append(row);
}

export function makeTablesSortable() {
  for (const table of document.querySelectorAll(".table table")) {
    if (!(table instanceof HTMLTableElement)) continue;
    for (const heading of table.rows[0].cells) heading.onclick = () => sortTable(table, heading);
  }
}
