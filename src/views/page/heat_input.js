/* Pointer and keys on a heat map. Whatever one can do, the other can. */
import { reveal } from "./findings.js";
import { lengthOf } from "./heat_view.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("./heat_plot.js").HeatPlot} Plot */
/** @typedef {import("./heat_view.js").Cell} Cell */
/** @typedef {import("./heat_view.js").Area} Area */

/** Pixels: a shorter drag is a click by an unsteady hand. */
const SHORTEST_DRAG = 5;
const LONG_STEP = 10;

/** @type {Record<string, [import("./heat_view.js").Axis, number]>} */
export const ARROWS = {
  ArrowUp: ["rows", -1],
  ArrowDown: ["rows", 1],
  ArrowLeft: ["columns", -1],
  ArrowRight: ["columns", 1],
};

/**
 * @param {Plot} plot
 * @param {Cell} cell
 */
function pointAt(plot, cell) {
  const patch = plot.patchAt(cell);
  const { x, y, width, height } = plot.boxOf(patch);
  plot.mark(patch);
  showTooltip(plot.area, x + width, y + height, plot.describe(patch));
}

/**
 * @param {Plot} plot
 * @param {Cell} cell
 */
function openAt(plot, cell) {
  const outline = plot.outlineOver(plot.patchAt(cell));
  if (outline) reveal(outline.id);
}

/**
 * Towards the worst cell of the patch, so that zooming again and again finds the slow rank.
 * @param {Plot} plot
 * @param {number} factor
 * @param {Cell} cell
 */
function zoomAt(plot, factor, cell) {
  const { rows, columns } = plot.worstIn(plot.patchAt(cell));
  plot.view.cursor = { rows, columns };
  plot.view.zoom(factor, { rows, columns });
}

/**
 * @param {Cell} a
 * @param {Cell} b
 * @returns {Area}
 */
function between(a, b) {
  const span = (/** @type {number[]} */ ...ends) => ({
    first: Math.min(...ends),
    end: Math.max(...ends) + 1,
  });
  return { rows: span(a.rows, b.rows), columns: span(a.columns, b.columns) };
}

/** @param {Plot} plot */
function followPointer(plot) {
  const { area, view } = plot;
  /** @type {{event: PointerEvent, cell: Cell, shown: Area, moved: boolean} | null} */
  let drag = null;
  const cellOf = (/** @type {MouseEvent} */ event) => {
    const box = area.getBoundingClientRect();
    return plot.cellAt(event.clientX - box.left, event.clientY - box.top);
  };

  area.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    view.cursor = cellOf(event);
    drag = { event, cell: cellOf(event), shown: { ...view.shown }, moved: false };
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (!drag) return pointAt(plot, cellOf(event));
    const [x, y] = [drag.event.clientX - event.clientX, drag.event.clientY - event.clientY];
    drag.moved = drag.moved || Math.hypot(x, y) >= SHORTEST_DRAG;
    if (!drag.moved) return;
    hideTooltip();
    if (!drag.event.shiftKey) return plot.mark(between(drag.cell, cellOf(event)));
    view.pan(drag.shown, {
      rows: (y / plot.height) * lengthOf(drag.shown.rows),
      columns: (x / plot.width) * lengthOf(drag.shown.columns),
    });
  });
  area.addEventListener("pointerup", (event) => {
    if (!drag) return;
    const { event: start, cell, moved } = drag;
    drag = null;
    if (moved && !start.shiftKey) view.show(between(cell, cellOf(event)));
    if (moved) return;
    const outline = /** @type {Element} */ (start.target).closest("[data-opens]");
    pointAt(plot, cell);
    if (outline) reveal(outline.getAttribute("data-opens") || "");
    else openAt(plot, cell);
  });
  area.addEventListener("pointercancel", () => (drag = null));
  area.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomAt(plot, event.deltaY < 0 ? 0.8 : 1.25, cellOf(event));
    pointAt(plot, cellOf(event));
  }, { passive: false });
}

/**
 * Returns whether the key is the map's.
 * @param {Plot} plot
 * @param {KeyboardEvent} event
 */
function obeyKey(plot, { key, shiftKey }) {
  const { view } = plot;
  if (key in ARROWS) {
    const [axis, direction] = ARROWS[key];
    view.moveCursor(axis, direction * plot.stride(axis) * (shiftKey ? LONG_STEP : 1));
  } else if (key === "+" || key === "=") zoomAt(plot, 0.5, view.cursor);
  else if (key === "-") view.zoom(2, view.cursor);
  else if (key === "0") view.show(view.whole());
  else if (key !== "Enter") return false;
  pointAt(plot, view.cursor);
  if (key === "Enter") openAt(plot, view.cursor);
  return true;
}

/** @param {Plot} plot */
export function makeInteractive(plot) {
  const { area } = plot;
  const leave = () => {
    plot.mark(null);
    hideTooltip();
  };
  followPointer(plot);
  area.addEventListener("keydown", (event) => {
    if (event.key === "Escape") leave();
    if (!event.ctrlKey && !event.metaKey && !event.altKey && obeyKey(plot, event))
      event.preventDefault();
  });
  area.addEventListener("focus", () => pointAt(plot, plot.view.cursor));
  area.addEventListener("blur", leave);
  area.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
}
