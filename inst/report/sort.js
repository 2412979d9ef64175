"use strict";

function sortKey(cell) {
  const value = cell.dataset.value;
  if (value === undefined) return cell.textContent.toLowerCase() || null;
  return value === "" ? null : Number(value);
}

// Unknown values go last in either direction.
function compareKeys(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * ((a > b) - (a < b));
}

function sortBy(heading) {
  const first = heading.classList.contains("number") ? "descending" : "ascending";
  const flipped = { ascending: "descending", descending: "ascending" };
  const order = flipped[heading.getAttribute("aria-sort")] || first;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => ({ row, key: sortKey(row.cells[heading.cellIndex]) }));
  rows.sort((a, b) => compareKeys(a.key, b.key, order === "ascending" ? 1 : -1));
  for (const { row } of rows) body.appendChild(row);
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
