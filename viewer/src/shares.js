// How each pixel's time on a lane is shared between computing, a runtime such as MPI, and waiting.

/** @import { Piece, Trace } from "./tiles.js" */
/** @import { Stretch } from "./stretches.js" */
import { firstEndingAfter } from "./stretches.js";

export const WORK = 0;
export const RUNTIME = 1;
export const WAITING = 2;
export const USES = 3;

/**
 * @param {Trace} trace
 * @param {Stretch} stretch
 */
export function useOf(trace, { call, wait }) {
  if (wait) return WAITING;
  return !call || trace.paths[call.path].isWork ? WORK : RUNTIME;
}

export class Shares {
  /**
   * @param {Trace} trace
   * @param {{from: number, to: number}} window
   * @param {number} pixels
   */
  constructor(trace, { from, to }, pixels) {
    this.trace = trace;
    this.from = from;
    this.pixels = pixels;
    this.perSecond = pixels / (to - from);
    /** By pixel and use. */
    this.share = new Float32Array(pixels * USES);
    /** The path that has the largest single part of that share. */
    this.path = new Int32Array(pixels * USES);
    /** By pixel, the kind of the largest wait. It is -1 in a summary. */
    this.waitKind = new Int8Array(pixels);
    this.largest = new Float32Array(pixels * USES);
  }

  /**
   * @param {number} use
   * @param {number} path
   * @param {number} start
   * @param {number} end
   * @param {number} weight
   * @param {number} waitKind
   */
  #add(use, path, start, end, weight, waitKind = -1) {
    const left = Math.max(0, (start - this.from) * this.perSecond);
    const right = Math.min(this.pixels, (end - this.from) * this.perSecond);
    for (let pixel = Math.floor(left); pixel < right; pixel++) {
      const part = (Math.min(right, pixel + 1) - Math.max(left, pixel)) * weight;
      const at = pixel * USES + use;
      this.share[at] += part;
      if (part > this.largest[at]) {
        this.largest[at] = part;
        this.path[at] = path;
        if (use === WAITING) this.waitKind[pixel] = waitKind;
      }
    }
  }

  /**
   * Replaces the shares with those of a lane.
   * @param {number} lane
   * @param {Piece[]} pieces
   */
  measure(lane, pieces) {
    this.share.fill(0);
    this.largest.fill(0);
    for (const { tile, from, to } of pieces) {
      const items = tile.isExact ? tile.events(lane).stretches : tile.runs(lane);
      for (let at = firstEndingAfter(items, from); at < items.length; at++) {
        const item = items[at];
        if (item.start >= to) break;
        const start = Math.max(item.start, from);
        const end = Math.min(item.end, to);
        if ("shares" in item) {
          for (let use = 0; use < USES; use++) {
            if (item.shares[use] > 0) this.#add(use, item.paths[use], start, end, item.shares[use]);
          }
        } else {
          this.#add(
            useOf(this.trace, item),
            item.call ? item.call.path : -1,
            start,
            end,
            1,
            item.wait?.kind,
          );
        }
      }
    }
  }
}
