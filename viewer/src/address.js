// The view, which is kept in the page's address so that it can be shared and gone back to.

/** @typedef {Record<string, string | number | null>} Changes Null removes a setting. */

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY = 150;

let settings = readAddress();
let addressTimer = 0;
/** The section that the reader has last touched. Back, and a copied address, lead there. */
let touchedSection = "";
/** @type {((isNavigation: boolean) => void)[]} */
const viewListeners = [];

function readAddress(hash = location.hash) {
  const text = hash.slice(1);
  return new URLSearchParams(text === "" || text.includes("=") ? text : { section: text });
}

function writeAddress() {
  clearTimeout(addressTimer);
  history.replaceState(null, "", `#${settings}`);
}

/** @param {string} name */
export function setting(name) {
  return settings.get(name);
}

/**
 * @param {string} name
 * @returns {number | null} Null for anything but a number, since anyone can edit an address.
 */
export function numberSetting(name) {
  const value = Number(settings.get(name) || NaN);
  return Number.isFinite(value) ? value : null;
}

/** @param {(isNavigation: boolean) => void} listener */
export function onView(listener) {
  viewListeners.push(listener);
}

/** @param {Changes} changes */
function applyChanges(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) settings.delete(name);
    else settings.set(name, String(value));
  }
}

/**
 * Changes the view in place.
 * @param {Changes} changes
 */
export function adjust(changes) {
  applyChanges({ section: touchedSection || setting("section"), ...changes });
  for (const listener of viewListeners) listener(false);
  clearTimeout(addressTimer);
  addressTimer = window.setTimeout(writeAddress, ADDRESS_DELAY);
}

/**
 * Moves to a view from which the browser's back button returns.
 * @param {Changes} changes
 */
export function navigate(changes) {
  if (touchedSection) settings.set("section", touchedSection);
  writeAddress();
  applyChanges(changes);
  history.pushState(null, "", `#${settings}`);
  arrive();
}

function arrive() {
  touchedSection = "";
  for (const listener of viewListeners) listener(true);
  const section = document.getElementById(setting("section") ?? "");
  if (!section) return;
  section.scrollIntoView();
  const target = section.querySelector("[tabindex='0']") ?? section;
  if (!(target instanceof HTMLElement)) return;
  target.focus({ preventScroll: true });
  if (target.matches("#lanes, tr")) target.scrollIntoView({ block: "nearest" });
}

/** Shows the view in the address, and follows links and the browser's history from now on. */
export function followAddress() {
  /** @param {Event} event */
  const touch = ({ target }) => {
    touchedSection = (target instanceof Element && target.closest("section")?.id) || touchedSection;
  };
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, touch, { capture: true, passive: true });
  }
  addEventListener("hashchange", () => {
    clearTimeout(addressTimer);
    settings = readAddress();
    arrive();
  });
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const changes = [...readAddress(link.getAttribute("href") ?? "")];
    navigate(Object.fromEntries(changes.map(([name, value]) => [name, value || null])));
  });
  arrive();
}
