/* How a finding's excess time divides, as a tree of bars. */
import { bar, element, note } from "./dom.js";
import { duration, percent } from "./format.js";

/**
 * @param {Factor[]} factors
 * @param {string | null} parent
 * @param {number} whole
 * @param {number} depth
 * @returns {HTMLElement[]}
 */
function factorRows(factors, parent, whole, depth) {
  return factors
    .filter((factor) => factor.parent === parent)
    .flatMap((factor) => {
      const share = factor.time_s === null || !(whole > 0) ? null : factor.time_s / whole;
      const name = element("th", { scope: "row" }, factor.words);
      name.style.paddingLeft = `${1.25 * depth}em`;
      const row = element(
        "tr",
        {},
        name,
        element("td", { class: "figure" }, duration(factor.time_s)),
        element("td", { class: "figure" }, share !== null && percent(share)),
        element("td", {}, bar(share))
      );
      const isDivided = factors.some((part) => part.parent === factor.name && part.time_s !== null);
      const isKnown = factor.time_s !== null || isDivided;
      return [row, ...(isKnown ? factorRows(factors, factor.name, whole, depth + 1) : [])];
    });
}

/** @param {Finding} finding */
export function factorsOf({ factors, why_no_factors: reason }) {
  if (!factors) return note(`Unavailable: ${reason}`);
  const whole = factors.reduce((sum, { parent, time_s }) => sum + (parent ? 0 : time_s || 0), 0);
  return element("table", { class: "bars factors" }, ...factorRows(factors, null, whole, 0));
}
