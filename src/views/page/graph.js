/*
 * The state transition graph, from top to bottom as it runs. Under each site hangs a stem from
 * which its computations branch, each on a line of its own, so labels never collide.
 */
import { element, note, shape } from "./dom.js";
import { count, duration, percent, plural, shortened } from "./format.js";

/** In pixels. */
const GRAPH = { box: 28, width: 660, stem: 24, lane: 11, line: 19, bareLine: 6, gap: 12, head: 7 };

/** A computation with less of the time has its figures in its tooltip only. */
const LABELLED_SHARE = 0.005;
const LONGEST_NODE_NAME = 54;

/** @typedef {{edge: GraphEdge, from: number, to: number, y: number, lane: number}} Route */

/**
 * @param {Graph} graph
 * @param {GraphEdge} edge
 */
function isLabelled(graph, edge) {
  return edge.time_s >= LABELLED_SHARE * graph.whole_s || edge.findings.length > 0;
}

/**
 * Gives each site its top, and each computation the height at which it leaves the stem.
 * @param {Graph} graph
 */
function layOut(graph) {
  const places = new Map(graph.nodes.map(({ site }, at) => [site, at]));
  /** @type {Route[]} */
  const routes = [];
  let y = 1;
  const tops = graph.nodes.map(({ site }, from) => {
    const top = y;
    y += GRAPH.box + GRAPH.gap / 3;
    const own = graph.edges
      .filter((edge) => edge.from === site)
      .map((edge) => ({ edge, from, to: places.get(edge.to) || 0, y: 0, lane: 0 }))
      .sort((a, b) => Number(a.to === from + 1) - Number(b.to === from + 1));
    for (const route of own) {
      const pitch = isLabelled(graph, route.edge) ? GRAPH.line : GRAPH.bareLine;
      routes.push({ ...route, y: y + pitch / 2 });
      y += pitch;
    }
    y += GRAPH.gap;
    return top;
  });
  return { tops, routes, height: y, lanes: assignLanes(routes, tops) };
}

/**
 * Short detours get the inner lanes, and those to one site share theirs. Returns their number.
 * @param {Route[]} routes
 * @param {number[]} tops
 */
function assignLanes(routes, tops) {
  const detours = tops
    .map((top, to) => {
      const own = routes.filter((route) => route.to === to && route.from !== to - 1);
      const heights = [top + GRAPH.box / 2, ...own.map((route) => route.y)];
      return { own, first: Math.min(...heights), end: Math.max(...heights) };
    })
    .filter(({ own }) => own.length)
    .sort((a, b) => a.end - a.first - (b.end - b.first));
  /** @type {Span[][]} */
  const lanes = [];
  for (const detour of detours) {
    const isClear = (/** @type {Span} */ run) =>
      run.end < detour.first || run.first > detour.end;
    let lane = lanes.findIndex((taken) => taken.every(isClear));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(detour);
    for (const route of detour.own) route.lane = lane + 1;
  }
  return lanes.length;
}

/**
 * @param {Graph} graph
 * @param {GraphNode | GraphEdge} fragment
 */
function fragmentFigures(graph, { time_s: seconds, count: times }) {
  return `${duration(seconds)} (${percent(seconds / graph.whole_s)}), ${count(times)}×`;
}

/** @param {GraphNode} node */
function nodeName({ call, place }) {
  return place ? `${call} in ${place}` : call;
}

/** @param {GraphNode | GraphEdge} fragment */
function slowedBy({ findings }) {
  if (!findings.length) return "";
  const rest = findings.length > 3 ? " and more" : "";
  return `finding${findings.length > 1 ? "s" : ""} ${findings.slice(0, 3).join(", ")}${rest}`;
}

/**
 * @param {Graph} graph
 * @param {Route} route
 * @param {number[]} tops
 */
function edgeShape(graph, { edge, from, to, y, lane }, tops) {
  const { stem, box, head } = GRAPH;
  const x = -head - lane * GRAPH.lane;
  const middle = tops[to] + box / 2;
  const start = `M${stem} ${tops[from] + box}`;
  const way = lane ? `V${y}H${x}V${middle}H${-head}` : `V${tops[to] - head}`;
  const tip = lane ? `M0 ${middle}l${-head} -5v10z` : `M${stem} ${tops[to]}l-5 ${-head}h10z`;
  const weight = 1 + 4 * Math.sqrt(edge.time_s / graph.whole_s);
  const target = shortened(nodeName(graph.nodes[to]), LONGEST_NODE_NAME);
  const goal = lane && (from === to ? "to the same site" : `to ${target}`);
  const label = [`computes ${fragmentFigures(graph, edge)}`, goal, slowedBy(edge)]
    .filter(Boolean)
    .join(", ");
  return shape(
    "g",
    { class: edge.findings.length ? "edge slowed" : "edge" },
    shape("title", {}, label),
    shape("path", { class: "way", d: start + way, "stroke-width": weight }),
    shape("path", { class: "tip", d: tip }),
    isLabelled(graph, edge) && shape("text", { x: stem + 12, y }, label)
  );
}

/**
 * @param {Graph} graph
 * @param {GraphNode} node
 * @param {number} top
 */
function nodeShape(graph, node, top) {
  const y = top + GRAPH.box / 2;
  const name = nodeName(node);
  const figures = node.place && node.count > 0 && fragmentFigures(graph, node);
  return shape(
    "g",
    { class: node.findings.length ? "node slowed" : "node" },
    shape("title", {}, name),
    shape("rect", { y: top, width: GRAPH.width, height: GRAPH.box, rx: 3 }),
    shape("text", { class: "name", x: 10, y }, shortened(name, LONGEST_NODE_NAME)),
    shape("text", { class: "rank", x: GRAPH.width - 10, y }, figures),
    shape("text", { x: GRAPH.width + 10, y }, slowedBy(node))
  );
}

/** @param {Report} report */
export function graphSection({ graph }) {
  if (!graph) return null;
  const { tops, routes, height, lanes } = layOut(graph);
  const left = GRAPH.head + lanes * GRAPH.lane + 4;
  const width = left + GRAPH.width + 200;
  routes.sort((a, b) => a.edge.findings.length - b.edge.findings.length);
  const picture = shape(
    "svg",
    { width, height, viewBox: `${-left} 0 ${width} ${height}` },
    ...routes.map((route) => edgeShape(graph, route, tops)),
    ...graph.nodes.map((node, at) => nodeShape(graph, node, tops[at]))
  );
  const part = `${count(graph.nodes.length)} of ${plural(graph.sites, "site")}`;
  const region = { class: "scroller graph", tabindex: 0, role: "group", "aria-label": "The graph" };
  return [
    note(
      "Boxes are sites, and arrows the computations between them, summed over ranks. ",
      graph.nodes.length < graph.sites &&
        `These ${part} and their arrows hold ${percent(graph.shown_s / graph.whole_s)} of the time.`
    ),
    element("div", region, picture),
  ];
}
