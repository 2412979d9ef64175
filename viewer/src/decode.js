// The bytes of a tile, as src/rust/core/src/export/tiles writes them.
// Times are seconds since the trace's origin. Lanes and paths are positions, or -1 for none.

/** @typedef {{start: number, end: number}} Interval */
/** @typedef {Interval & {path: number, isOpen: boolean}} Call */
/** @typedef {Interval & {kind: number, cause: number, late: Call | null}} Wait */
/** @typedef {Interval & {to: number, isBackward: boolean, bytes: number}} Message */
/** @typedef {Interval & {number: number}} Iteration */
/** @typedef {{calls: Call[], waits: Wait[], legs: Interval[], messages: Message[]}} Events */
/**
 * Like columns of a summary. Shares and paths are of computing, of a runtime and of waiting.
 * @typedef {Interval & {shares: number[], paths: number[], critical: number}} Run
 */

export class Reader {
  /**
   * @param {string} bytes One to a character.
   * @param {number} position
   * @param {number} tick Seconds.
   */
  constructor(bytes, position, tick) {
    this.bytes = bytes;
    this.position = position;
    this.tick = tick;
    this.previousStart = 0;
  }

  byte() {
    return this.bytes.charCodeAt(this.position++);
  }

  /** Bit operations would stop at 32 bits. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  optional() {
    return this.number() - 1;
  }

  start() {
    const step = this.number();
    this.previousStart += step % 2 ? (1 - step) / 2 : step / 2;
    return this.previousStart * this.tick;
  }

  end() {
    return (this.previousStart + this.number()) * this.tick;
  }

  /**
   * @template T
   * @param {(start: number, end: number) => T} readRest
   */
  list(readRest) {
    const items = [];
    for (let left = this.number(); left > 0; left--) items.push(readRest(this.start(), this.end()));
    return items;
  }
}

/**
 * @param {Reader} reader
 * @returns {Events}
 */
export function readEvents(reader) {
  const calls = reader.list((start, end) => {
    const code = reader.number();
    return { start, end, path: code >>> 1, isOpen: code % 2 === 1 };
  });
  const waits = reader.list((start, end) => {
    const [kind, cause, path] = [reader.number(), reader.optional(), reader.optional()];
    const late =
      path < 0 ? null : { start: reader.start(), end: reader.end(), path, isOpen: false };
    return { start, end, kind, cause, late };
  });
  const legs = reader.list((start, end) => ({ start, end }));
  const messages = reader.list((start, end) => {
    const code = reader.number();
    return { start, end, to: code >>> 1, isBackward: code % 2 === 1, bytes: reader.optional() };
  });
  return { calls, waits, legs, messages };
}

/**
 * @param {Reader} reader
 * @param {{from: number, to: number, columns: number}} tile
 * @returns {Run[]}
 */
export function readRuns(reader, { from, to, columns }) {
  const runs = [];
  const width = (to - from) / columns;
  for (let column = 0; column < columns;) {
    const start = from + column * width;
    column += reader.number();
    const [shares, paths] = [
      [0, 0, 0],
      [0, 0, 0],
    ];
    for (let use = 0; use < 3; use++) {
      shares[use] = reader.byte() / 255;
      paths[use] = reader.optional();
    }
    runs.push({ start, end: from + column * width, shares, paths, critical: reader.byte() / 255 });
  }
  return runs;
}

/**
 * @param {Reader} reader
 * @returns {Iteration[]}
 */
export function readIterations(reader) {
  return reader.list((start, end) => ({ start, end, number: reader.number() }));
}
