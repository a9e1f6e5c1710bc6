/* The look of each heat. Lightness alone orders the colours, and the rest differ by pattern. */
import { element } from "./dom.js";
import { HEAT } from "./heat_view.js";
import { colour, freshContext, keepDrawn } from "./theme.js";

/**
 * The least share of extra time for each colour. A quiet run's jitter stays below the first, and
 * none is near a half or two thirds, which is what sharing a CPU costs.
 */
const HEAT_LEVELS = [0.1, 0.25, 0.4, 0.6, 0.8];

const HEAT_NAMES = ["not running", "little time", "cannot be judged", "as usual"];

const TILE = 6;

/**
 * An index of `heatFills`.
 * @param {import("./heat_view.js").HeatView} view
 * @param {number} heat
 */
export function levelOf(view, heat) {
  if (heat <= HEAT.USUAL) return heat;
  return HEAT.USUAL + HEAT_LEVELS.filter((least) => view.shareOf(heat) >= least).length;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(x: number, y: number) => boolean} isInked
 */
function pattern(context, isInked) {
  const tile = element("canvas", { width: TILE, height: TILE });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = colour("hatch");
  for (let x = 0; x < TILE; x++)
    for (let y = 0; y < TILE; y++) if (isInked(x, y)) pen.fillRect(x, y, 1, 1);
  return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/** @param {CanvasRenderingContext2D} context */
export function heatFills(context) {
  return [
    pattern(context, (x, y) => x === 2 && y === 2),
    colour("panel"),
    pattern(context, (x, y) => x + y === TILE - 1),
    colour("usual"),
    ...HEAT_LEVELS.map((_, at) => colour(`heat-${at + 1}`)),
  ];
}

/**
 * @param {number} level
 * @param {string} label
 */
function heatKey(level, label) {
  const canvas = element("canvas", { class: "swatch" });
  const key = element("li", {}, canvas, label);
  keepDrawn(key, () => {
    const context = freshContext(canvas, 3 * TILE, 2 * TILE);
    context.fillStyle = heatFills(context)[level];
    context.fillRect(0, 0, 3 * TILE, 2 * TILE);
  });
  return key;
}

export function heatLegend() {
  return element(
    "ul",
    { class: "legend" },
    heatKey(HEAT.USUAL, HEAT_NAMES[HEAT.USUAL]),
    ...HEAT_LEVELS.map((least, at) => heatKey(HEAT.USUAL + 1 + at, `≥${100 * least}%`)),
    ...[HEAT.UNCOVERED, HEAT.IDLE, HEAT.ABSENT].map((heat) => heatKey(heat, HEAT_NAMES[heat]))
  );
}

/**
 * @param {import("./heat_view.js").HeatView} view
 * @param {number} heat
 */
export function heatInWords(view, heat) {
  if (heat <= HEAT.USUAL) return HEAT_NAMES[heat];
  return `${Math.round(100 * view.shareOf(heat))}% of the time was extra`;
}
