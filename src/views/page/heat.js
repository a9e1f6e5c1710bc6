/* The section of heat maps: one for each activity, over the same ranks and times. */
import { button, element, note } from "./dom.js";
import { powerFigure } from "./energy.js";
import { makeInteractive } from "./heat_input.js";
import { HeatPlot } from "./heat_plot.js";
import { heatLegend } from "./heat_scale.js";
import { HeatView } from "./heat_view.js";

/** @type {{activity: Activity, title: string, meaning: string}[]} */
const HEAT_MAPS = [
  { activity: "computation", title: "Computation", meaning: "ran slower, or was kept off its CPU" },
  { activity: "communication", title: "Communication", meaning: "waited longer for others" },
  { activity: "io", title: "I/O", meaning: "took longer for the same bytes" },
];

/**
 * The map in which a finding or change is outlined.
 * @param {Stretch & {cause?: string}} stretch
 * @returns {Activity}
 */
function activityOf({ cause }) {
  return cause === "io" ? "io" : cause === "network" ? "communication" : "computation";
}

/**
 * Smallest first, so that one within another can still be clicked.
 * @param {Report} report
 * @param {HeatView} view
 */
function outlinesOf({ findings, changes }, view) {
  const outlines = [
    ...findings.map((stretch, at) => ({ id: `finding-${at + 1}`, mark: `${at + 1}`, stretch })),
    ...changes.map((stretch, at) => ({ id: `change-${at + 1}`, mark: `c${at + 1}`, stretch })),
  ].map((outline) => ({ ...outline, rows: view.rowsOf(outline.stretch) }));
  const extent = (/** @type {import("./heat_plot.js").Outline} */ { stretch, rows }) =>
    rows.length * (stretch.end_s - stretch.start_s);
  return outlines.sort((a, b) => extent(a) - extent(b));
}

/** @param {HeatView} view */
function zoomButtons(view) {
  const middle = () => {
    const { rows, columns } = view.shown;
    return { rows: (rows.first + rows.end) >> 1, columns: (columns.first + columns.end) >> 1 };
  };
  const widening = [
    button("Zoom out", () => view.zoom(2, middle())),
    button("Whole run", () => view.show(view.whole())),
  ];
  // Not `disabled`, which would drop the keyboard's focus.
  const update = () =>
    widening.forEach((each) => each.setAttribute("aria-disabled", String(view.isWhole())));
  view.listeners.push(update);
  update();
  const narrowing = button("Zoom in", () => view.zoom(0.5, middle()));
  return element("div", { class: "buttons" }, narrowing, ...widening);
}

/** @param {Report} report */
export function heatSection(report) {
  if (!report.heat) return null;
  const view = new HeatView(report, report.heat);
  const outlines = outlinesOf(report, view);
  const figures = HEAT_MAPS.map(({ activity, title, meaning }) => {
    const texts = view.heat[activity];
    const remark = element("span", { class: "note" }, texts ? meaning : "took little time");
    const figure = element(
      "figure",
      { id: `map-${activity}`, class: "heat" },
      element("figcaption", {}, element("strong", {}, title), " ", remark)
    );
    if (!texts) return figure;
    const own = outlines.filter(({ stretch }) => activityOf(stretch) === activity);
    const plot = new HeatPlot(view, view.decode(texts), own, title);
    makeInteractive(plot);
    figure.append(plot.frame);
    document.addEventListener("show-stretch", (event) => {
      const stretch = /** @type {CustomEvent<Stretch>} */ (event).detail;
      if (activityOf(stretch) !== activity) return;
      view.showStretch(stretch);
      figure.scrollIntoView({ block: "center" });
      plot.area.focus();
    });
    return figure;
  });
  const help = note(
    "Drag to zoom, Shift-drag to move, click an outline to open it. " +
      "Keys: arrows move, + and - zoom, 0 shows the whole run, Enter opens."
  );
  help.id = "heat-help";
  return [
    note(
      "Colour is the share of each moment that went beyond what the same work usually takes. " +
        "Where ranks share a pixel, it shows the worst."
    ),
    element("div", { class: "toolbar" }, heatLegend(), zoomButtons(view)),
    ...figures,
    powerFigure(report, view),
    help,
  ];
}
