/* Findings and changes: a few lines each, which open to the evidence and the source. */
import { button, element, facts, folded, note } from "./dom.js";
import { factorsOf } from "./factors.js";
import { count, duration, percent, plural } from "./format.js";
import { hostList } from "./run.js";
import { sourceFigure } from "./source.js";

const FIRST_STRETCHES = 5;

/**
 * Opens a finding or change, and takes the reader there.
 * @param {string} id
 */
export function reveal(id) {
  const target = document.getElementById(id);
  for (let at = target; at; at = at.parentElement)
    if (at instanceof HTMLDetailsElement) at.open = true;
  const summary = target && target.querySelector("summary");
  if (!summary) return;
  summary.focus({ preventScroll: true });
  summary.scrollIntoView();
}

/**
 * The figures that bear on a cause; the others are null.
 * @param {Report} report
 * @param {Finding} finding
 */
function evidenceOf({ ranks }, { evidence, culprit, ranges }) {
  const hit = ranges.flatMap(([first, end]) => ranks.slice(first, end));
  const hosts = Array.from(new Set(hit.map(({ host }) => host)));
  /** @type {[string, Figure, (value: number) => string][]} */
  const figures = [
    ["Worst thread held up for", evidence.held_s, duration],
    ["Page faults", evidence.faults, count],
    ["Speed of Rubato's probe", evidence.probe_speed, percent],
    ["Speed of the same instructions", evidence.counted_speed, percent],
    ["Speed of the clock", evidence.clock_speed, percent],
    ["More CPUs kept busy by others", evidence.foreign_cpus, (cpus) => cpus.toFixed(1)],
    ["Culprit's use of a CPU", culprit && culprit.cpus, percent],
  ];
  return facts([
    [hosts.length === 1 ? "Host" : "Hosts", hostList(hosts)],
    ...figures.map(
      ([name, value, format]) =>
        /** @type {[string, Child]} */ ([name, value !== null && format(value)])
    ),
  ]);
}

/**
 * @param {Report} report
 * @param {Stretch} stretch
 */
function slowedCode(report, { slowed, sources }) {
  if (!slowed) return [note("Unavailable: no call or computation stands out.")];
  const roles = sources.length === 2 ? ["From", "To"] : ["At"];
  return [
    element("p", {}, `${slowed}.`),
    ...sources.map((number, at) => sourceFigure(report.sources[number], roles[at])),
  ];
}

/**
 * @param {Report} report
 * @param {Stretch} stretch
 * @param {{id: string, mark: string, seconds: number, lines: Child[], body: Child[]}} parts
 */
function stretchEntry(report, stretch, { id, mark, seconds, lines, body }) {
  const summary = element(
    "summary",
    {},
    element("span", { class: "badge" }, mark),
    element("strong", { class: "cost" }, duration(seconds)),
    element(
      "span",
      { class: "account" },
      element("strong", {}, `${stretch.who}, ${stretch.when}`),
      ...lines.map((line) => element("span", {}, line))
    ),
    element("span", { class: "opener" }, "Details")
  );
  const zoom = () => document.dispatchEvent(new CustomEvent("show-stretch", { detail: stretch }));
  const code = [element("h3", {}, "Slowed code"), ...slowedCode(report, stretch)];
  const inside = [...body, ...code, report.heat && button("Show in the heat map", zoom)];
  return element("details", { id, class: "stretch" }, summary, element("div", {}, ...inside));
}

/**
 * @param {HTMLElement[]} entries
 * @param {number} all How many the run has.
 * @param {string} noun
 */
function stretchList(entries, all, noun) {
  const rest = entries.slice(FIRST_STRETCHES);
  const unlisted = all - entries.length;
  const cut = unlisted > 0 && note(`and ${count(unlisted)} more, which --json lists.`);
  return [
    ...entries.slice(0, FIRST_STRETCHES),
    rest.length > 0 && folded(plural(all - FIRST_STRETCHES, `smaller ${noun}`), ...rest, cut),
  ];
}

/** @param {string} sentence */
function capitalised(sentence) {
  return `${sentence[0].toUpperCase()}${sentence.slice(1)}.`;
}

/** @param {Report} report */
export function findingsSection(report) {
  const entries = report.findings.map((finding, at) =>
    stretchEntry(report, finding, {
      id: `finding-${at + 1}`,
      mark: String(at + 1),
      seconds: finding.lost_s,
      lines: [finding.message, `Try: ${finding.advice}`],
      body: [
        element("h3", {}, "Evidence"),
        element("p", {}, capitalised(finding.because)),
        evidenceOf(report, finding),
        element("h3", {}, "Factors of the excess time"),
        factorsOf(finding),
      ],
    })
  );
  return entries.length ? stretchList(entries, report.counts.findings, "finding") : null;
}

/** @param {Report} report */
export function changesSection(report) {
  const entries = report.changes.map((change, at) =>
    stretchEntry(report, change, {
      id: `change-${at + 1}`,
      mark: `c${at + 1}`,
      seconds: change.excess_s,
      lines: [capitalised(change.message)],
      body: [],
    })
  );
  if (!entries.length) return null;
  return [
    note("Slower at times, with no sign of a disturbance. This is not counted as lost."),
    ...stretchList(entries, report.counts.changes, "change"),
  ];
}

/** @param {Report} report */
export function warningsSection({ warnings }) {
  if (!warnings.length) return null;
  return warnings.map(({ message }) => element("p", { class: "warning" }, message));
}
