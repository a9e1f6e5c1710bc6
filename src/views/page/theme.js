/* Light or dark: as the system has it, until the reader chooses. */
import { button } from "./dom.js";

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  document.dispatchEvent(new Event("theme"));
}

function isDark() {
  return document.documentElement.classList.contains("dark");
}

export function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const control = button("", () => setTheme(!isDark()));
  control.id = "theme";
  document.addEventListener("theme", () => (control.textContent = isDark() ? "Light" : "Dark"));
  system.addEventListener("change", () => setTheme(system.matches));
  setTheme(system.matches);
  return control;
}

/**
 * A colour of theme.css, for a canvas.
 * @param {string} name
 */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Draws whenever the size of `host` or the colours change, which includes once it is on the page.
 * @param {Element} host
 * @param {() => void} draw
 */
export function keepDrawn(host, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (host.clientWidth === width) return;
    width = host.clientWidth;
    if (width) draw();
  }).observe(host);
  document.addEventListener("theme", () => width && draw());
}

/**
 * Clears a canvas, and gives it the screen's own resolution.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
  const scale = Math.ceil(devicePixelRatio);
  canvas.width = width * scale;
  canvas.height = height * scale;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  return context;
}
