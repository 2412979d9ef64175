// Computing is pale and cool, so that waiting, MPI and what a finding blames stand out from it.

import { readRows } from "./dom.js";

const pageStyle = getComputedStyle(document.documentElement);

/** @param {string} name */
function styleColour(name) {
  return pageStyle.getPropertyValue(`--${name}`).trim();
}

export const COLOURS = {
  work: styleColour("work"),
  runtime: styleColour("runtime"),
  wait: styleColour("wait"),
  blamed: styleColour("blamed"),
  onset: styleColour("onset"),
  blamedElsewhere: "#ffe8ad",
  ink: styleColour("ink"),
  muted: styleColour("muted"),
  line: styleColour("line"),
  accent: styleColour("accent"),
  paper: "#ffffff",
};

const WORK_COLOURS = ["#a9d8c0", "#c9c3ea", "#7fb8c9", "#cfe0a8", "#c5dff5"];

/** The routines that compute most have a colour of their own. All other computing shares one. */
export function mainRoutineColours() {
  const routines = readRows("work").slice(0, WORK_COLOURS.length);
  return routines.map(
    ({ Routine }, place) => /** @type {[string, string]} */ ([Routine, WORK_COLOURS[place]]),
  );
}

const routineColours = new Map(mainRoutineColours());
const waitColours = new Map(readRows("waits").map(({ Kind, Class }) => [Kind, styleColour(Class)]));

/**
 * @param {string} name
 * @param {boolean} isWork
 */
export function routineColour(name, isWork) {
  return isWork ? (routineColours.get(name) ?? COLOURS.work) : COLOURS.runtime;
}

/** @param {string | undefined} kind A summary has none. */
export function waitColour(kind) {
  return waitColours.get(kind) ?? COLOURS.wait;
}

/**
 * @param {string} colour As #rrggbb.
 * @param {boolean} isFaded
 * @returns {number[]} Red, green and blue.
 */
export function channels(colour, isFaded = false) {
  const values = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return isFaded ? values.map((value) => 255 - (255 - value) * 0.15) : values;
}

/** @param {number[]} background Red, green and blue. */
export function inkOn([red, green, blue]) {
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? COLOURS.ink : COLOURS.paper;
}
