// The trace's levels of detail. A lane of a tile is decoded when it is first looked at.

/** @import { Events, Iteration, Run } from "./decode.js" */
/** @import { Stretch } from "./stretches.js" */
import { Reader, readEvents, readIterations, readRuns } from "./decode.js";
import { readData } from "./dom.js";
import { stretchesOf } from "./stretches.js";

/**
 * A thread. The main thread of a rank is the one that has `busy`.
 * @typedef {{rank: number, thread: number, busy: [number, number] | null}} Lane
 */
/**
 * @typedef {object} Legend
 * @property {number} origin On the trace's clock. All other times are seconds since then.
 * @property {number} tick
 * @property {[number, number]} measured
 * @property {Lane[]} lanes By rank and thread.
 * @property {string[]} names
 * @property {{name: number[], parent: (number | null)[], isWork: boolean[]}} paths
 * @property {string[]} waitKinds
 */
/** @typedef {{tile: Tile, from: number, to: number}} Piece The part of a tile that is in use. */

/** A summary serves until its columns are this many pixels wide. */
const WIDEST_COLUMN = 2;

export class Tile {
  /** @type {Tile[]} In time order. The budget may have left gaps. */
  children = [];
  /** @type {(Events & {stretches: Stretch[]})[]} */
  #events = [];
  /** @type {Run[][]} */
  #runs = [];
  /** @type {Iteration[] | undefined} */
  #iterations;
  /** @type {{bytes: string, offsets: number[]} | undefined} */
  #blocks;

  /**
   * @param {{from: number, to: number, columns: number}} entry
   * @param {Element} source
   * @param {Legend} legend
   */
  constructor({ from, to, columns }, source, legend) {
    this.from = from;
    this.to = to;
    this.columns = columns;
    this.isExact = columns === 0;
    this.columnTime = this.isExact ? 0 : (to - from) / columns;
    this.source = source;
    this.legend = legend;
  }

  /** @param {number} block */
  #reader(block) {
    if (!this.#blocks) {
      const header = new Reader(atob(this.source.textContent ?? ""), 0, 0);
      const lengths = this.legend.lanes.map(() => header.number());
      const offsets = [header.position];
      lengths.forEach((length, lane) => offsets.push(offsets[lane] + length));
      this.#blocks = { bytes: header.bytes, offsets };
    }
    return new Reader(this.#blocks.bytes, this.#blocks.offsets[block], this.legend.tick);
  }

  /** @param {number} lane Of an exact tile. */
  events(lane) {
    if (!this.#events[lane]) {
      const events = readEvents(this.#reader(lane));
      const stretches = stretchesOf(events, this.legend.lanes[lane].busy, this);
      this.#events[lane] = { ...events, stretches };
    }
    return this.#events[lane];
  }

  /** @param {number} lane Of a summary. */
  runs(lane) {
    return (this.#runs[lane] ??= readRuns(this.#reader(lane), this));
  }

  iterations() {
    return (this.#iterations ??= readIterations(this.#reader(this.legend.lanes.length)));
  }

  /**
   * The coarsest tiles that show a window at a resolution, or else the finest that there are.
   * @param {number} start
   * @param {number} end
   * @param {number} pixelTime
   * @returns {Piece[]}
   */
  pieces(start, end, pixelTime) {
    const [from, to] = [Math.max(start, this.from), Math.min(end, this.to)];
    if (from >= to) return [];
    if (this.columnTime <= WIDEST_COLUMN * pixelTime) return [{ tile: this, from, to }];
    const pieces = [];
    let now = from;
    for (const piece of this.children.flatMap((child) => child.pieces(from, to, pixelTime))) {
      if (now < piece.from) pieces.push({ tile: this, from: now, to: piece.from });
      pieces.push(piece);
      now = piece.to;
    }
    return now < to ? [...pieces, { tile: this, from: now, to }] : pieces;
  }
}

export function loadTrace() {
  /** @type {Legend} */
  const legend = readData("legend");
  /** @type {{from: number, to: number, columns: number, parent: number | null}[]} */
  const index = readData("tiles");
  const sources = document.querySelectorAll("script.tile");
  const tiles = index.map((entry, position) => new Tile(entry, sources[position], legend));
  index.forEach(({ parent }, at) => parent !== null && tiles[parent].children.push(tiles[at]));
  for (const tile of tiles) tile.children.sort((a, b) => a.from - b.from);
  const { name, parent, isWork } = legend.paths;
  const paths = name.map((code, path) => ({
    name: legend.names[code],
    parent: parent[path],
    isWork: isWork[path],
  }));
  const root = tiles[0];
  const exact = root.pieces(root.from, root.to, 0).filter(({ tile }) => tile.isExact);
  // A clock that starts far from 0 would give every instant the same leading digits.
  const isFar = Math.abs(legend.origin) > 1000 * Math.max(1, root.to);
  return { ...legend, paths, root, exact, labelOffset: isFar ? 0 : legend.origin };
}

/** @typedef {ReturnType<typeof loadTrace>} Trace */
