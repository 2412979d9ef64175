// The call tree to fold, sort and search, with its flame graph and the chosen path's details.

/** @import { CallNode } from "./calls.js" */
import { adjust, navigate, numberSetting, onView, setting } from "./address.js";
import { callsInView, loadCalls } from "./calls.js";
import { button, element, one } from "./dom.js";
import { drawFlame } from "./flame.js";
import { lineage, pathText } from "./paths.js";
import { describeNode } from "./spread.js";
import { compareKeys } from "./tables.js";
import { TREE_COLUMNS, treeRow } from "./tree-rows.js";

/** Paths with this share of the time start unfolded. */
const OPEN_SHARE = 0.1;
const MOST_TREE_ROWS = 1000;

/** A leading minus in the address reverses a column's usual order. */
function treeOrder() {
  const text = setting("sort") ?? "";
  const wanted = text.replace(/^-/, "");
  const column = Object.hasOwn(TREE_COLUMNS, wanted) ? wanted : "inclusive";
  return { column, direction: (column === "name") !== text.startsWith("-") ? 1 : -1 };
}

class CallTree {
  calls = loadCalls();
  view = callsInView(this.calls);
  open = this.calls.nodes.map(({ inclusive }) => (inclusive ?? 0) >= OPEN_SHARE * this.calls.total);
  /** @type {CallNode[]} */
  shown = [];
  /** The settings that were last drawn. */
  drawn = "";
  body = element("tbody");
  headings = Object.entries(TREE_COLUMNS).map(([column, { heading }]) => {
    const sort = () => {
      const isReversed = treeOrder().column === column && !setting("sort")?.startsWith("-");
      adjust({ sort: isReversed ? `-${column}` : column });
    };
    const kind = column === "name" || column === "spread" ? "" : "number";
    return element(
      "th",
      { scope: "col", class: kind, "data-column": column },
      button(heading, sort),
    );
  });
  frame = one("#tree .table", HTMLElement);
  search = one("#tree input", HTMLInputElement);

  constructor() {
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    const table = element(
      "table",
      { role: "treegrid", "aria-label": "Call tree" },
      head,
      this.body,
    );
    this.frame.replaceChildren(table);
    this.frame.removeAttribute("tabindex");
    this.search.oninput = () => adjust({ section: "tree", search: this.search.value || null });
    for (const [name, isOpen] of Object.entries({ unfold: true, fold: false })) {
      one(`#tree button[name=${name}]`, HTMLElement).onclick = () => {
        this.open.fill(isOpen);
        this.drawRows();
      };
    }
    this.body.onclick = (event) => this.#onClick(event);
    this.body.onkeydown = (event) => this.#onKey(event);
    one("#flame", HTMLElement).onclick = (event) => this.#onClick(event);
    one("#flame", HTMLElement).ondblclick = () => this.#widen(this.view.chosen);
  }

  /** @param {CallNode} node */
  #choose(node) {
    adjust({ section: "tree", node: node.position, path: null });
  }

  /** @param {CallNode} node */
  #widen(node) {
    adjust({ section: "tree", wide: node === this.flameTop ? null : node.position });
  }

  /** The path that is widened in the flame graph, unless that would hide the chosen one. */
  get flameTop() {
    const { nodes } = this.calls;
    const top = nodes[numberSetting("wide") ?? -1];
    return top && lineage(nodes, this.view.chosen.position).includes(top.position) ? top : null;
  }

  /** @param {MouseEvent} event */
  #onClick({ target }) {
    const holder = target instanceof Element && target.closest("[data-node]");
    if (!holder) return;
    const node = this.calls.nodes[Number(holder.getAttribute("data-node"))];
    if (target.matches(".fold")) {
      this.open[node.position] = !this.open[node.position];
      this.drawRows();
    }
    this.#choose(node);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const row = /** @type {HTMLTableRowElement} */ (event.target).sectionRowIndex;
    const node = this.shown[row];
    const isOpen = this.open[node.position] && node.children.length > 0;
    const fold = (/** @type {boolean} */ opens) => {
      this.open[node.position] = opens;
      this.drawRows();
      return node;
    };
    /** @type {Record<string, () => CallNode | undefined>} */
    const moves = {
      ArrowDown: () => this.shown[row + 1],
      ArrowUp: () => this.shown[row - 1],
      ArrowRight: () => (isOpen ? this.shown[row + 1] : fold(true)),
      ArrowLeft: () => (isOpen ? fold(false) : this.calls.nodes[node.parent ?? node.position]),
      Enter: () => fold(!isOpen),
      Home: () => this.shown[0],
      End: () => this.shown.at(-1),
    };
    if (!moves[event.key] || event.altKey) return;
    event.preventDefault();
    this.#choose(moves[event.key]() ?? node);
  }

  /** The nodes whose callers are all open; in a search, those found and their callers. */
  #visibleNodes() {
    const { column, direction } = treeOrder();
    const { key } = TREE_COLUMNS[column];
    const { nodes, roots } = this.calls;
    const wanted = this.view.found && [...this.view.found];
    for (const { position, parent } of wanted ? [...nodes].reverse() : []) {
      if (wanted?.[position] && parent !== null) wanted[parent] = true;
    }
    const lastFirst = (/** @type {CallNode[]} */ siblings) =>
      siblings
        .filter(({ position }) => !wanted || wanted[position])
        .sort((a, b) => compareKeys(key(a), key(b), direction))
        .reverse();
    const [visible, pending] = [/** @type {CallNode[]} */ ([]), lastFirst(roots)];
    for (let node; (node = pending.pop());) {
      visible.push(node);
      if (this.open[node.position]) pending.push(...lastFirst(node.children));
    }
    return visible;
  }

  drawRows() {
    const hadFocus = this.body.contains(document.activeElement);
    const visible = this.#visibleNodes();
    const { chosen } = this.view;
    const first = Math.max(0, visible.indexOf(chosen) - MOST_TREE_ROWS + 50);
    this.shown = visible.slice(first, first + MOST_TREE_ROWS);
    const rows = this.shown.map((node) =>
      treeRow(this.calls, this.view, node, this.open[node.position]),
    );
    this.body.replaceChildren(...rows);
    const current = rows[Math.max(0, this.shown.indexOf(chosen))];
    current?.setAttribute("tabindex", "0");
    if (hadFocus) current?.focus();
    else if (current) this.#scrollTo(current);

    const { column, direction } = treeOrder();
    for (const heading of this.headings) {
      const order = direction > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", heading.dataset.column === column ? order : "none");
    }
    const hits = this.view.found?.filter(Boolean).length;
    const cut = `${rows.length} of ${visible.length} rows are shown: fold or search for more.`;
    one("#tree-status", HTMLElement).textContent =
      rows.length === 0
        ? "No routine has that name."
        : rows.length < visible.length
          ? cut
          : hits
            ? `Call paths found: ${hits}.`
            : "";
  }

  /**
   * Unlike scrollIntoView(), this leaves the page where it is.
   * @param {HTMLElement} row
   */
  #scrollTo({ offsetTop, offsetHeight }) {
    const { scrollTop, clientHeight } = this.frame;
    const isHidden =
      offsetTop < scrollTop + offsetHeight || offsetTop + offsetHeight > scrollTop + clientHeight;
    if (isHidden) this.frame.scrollTop = offsetTop - clientHeight / 2;
  }

  #drawChoice() {
    const { chosen } = this.view;
    drawFlame(one("#flame", HTMLElement), this.calls, this.view, this.flameTop);
    const widen = button(
      chosen === this.flameTop ? "Show the whole graph" : "Widen in the graph",
      () => {
        this.#widen(chosen);
        one("#node button", HTMLElement).focus();
      },
    );
    const actions = element("p", { class: "actions" }, widen);
    if (document.getElementById("timeline")) {
      const trail = pathText(this.calls.nodes, chosen.position);
      const whole = { from: null, to: null, first: null, last: null, group: null, lane: null };
      const find = () =>
        navigate({ section: "timeline", trail, find: null, seek: "path", ...whole });
      actions.append(button("Find on the timeline", find));
    }
    one("#node", HTMLElement).replaceChildren(...describeNode(this.calls, chosen), actions);
  }

  /** Follows the address, and unfolds what it picks out. */
  update() {
    const settings = JSON.stringify(
      ["finding", "path", "node", "wide", "search", "sort"].map(setting),
    );
    if (settings === this.drawn) return;
    this.drawn = settings;
    const before = this.view;
    this.view = callsInView(this.calls);
    const { nodes } = this.calls;
    const { chosen, found } = this.view;
    const search = setting("search") ?? "";
    const isNewSearch = String(found) !== String(before.found) || this.shown.length === 0;
    const revealed = [chosen, ...nodes.filter(({ position }) => isNewSearch && found?.[position])];
    for (const { parent } of revealed) {
      for (const caller of parent === null ? [] : lineage(nodes, parent)) this.open[caller] = true;
    }
    if (this.search.value !== search) this.search.value = search;
    this.drawRows();
    this.#drawChoice();
  }
}

export function startTree() {
  const tree = new CallTree();
  onView(() => tree.update());
}
