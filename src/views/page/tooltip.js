/* What is under the pointer or the keyboard's cursor. Screen readers read it out. */
import { element } from "./dom.js";

const TOOLTIP_GAP = 14;

/** @type {HTMLElement} */
let tooltip;

export function makeTooltip() {
  tooltip = element("div", { id: "tooltip", role: "status" });
  return tooltip;
}

/**
 * @param {Element} plot
 * @param {number} x From the plot's corner.
 * @param {number} y
 * @param {string[]} lines
 */
export function showTooltip(plot, x, y, lines) {
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  const box = plot.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - TOOLTIP_GAP;
  const below = box.top + y + TOOLTIP_GAP;
  const fits = below + tooltip.offsetHeight < innerHeight;
  const top = fits ? below : below - 2 * TOOLTIP_GAP - tooltip.offsetHeight;
  tooltip.style.left = `${scrollX + Math.max(0, Math.min(box.left + x + TOOLTIP_GAP, room))}px`;
  tooltip.style.top = `${scrollY + top}px`;
}

export function hideTooltip() {
  tooltip.replaceChildren();
}
