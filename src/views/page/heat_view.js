/* Which ranks and times the heat maps show. All three share one view, and its cursor. */

/** The first values of `enum heat`; those above USUAL are shares of extra time. */
export const HEAT = { ABSENT: 0, IDLE: 1, UNCOVERED: 2, USUAL: 3 };

const FEWEST = { rows: 8, columns: 8 };

/** @typedef {"rows" | "columns"} Axis */
/** @typedef {Record<Axis, number>} Cell */
/** @typedef {Record<Axis, Span>} Area */

/** @type {Axis[]} */
export const AXES = ["rows", "columns"];

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** @param {Span} span */
export function lengthOf(span) {
  return span.end - span.first;
}

export class HeatView {
  /**
   * @param {Report} report
   * @param {Heat} heat
   */
  constructor(report, heat) {
    this.heat = heat;
    this.ranks = report.ranks;
    this.wall = report.run.wall_s;

    const hosts = new Map(report.run.hosts.map((host, at) => [host, at]));
    const hostOf = (/** @type {number} */ rank) => hosts.get(this.ranks[rank].host) || 0;
    /** The rank in each row: by host, and there by number. */
    this.order = this.ranks.map((_, at) => at).sort((a, b) => hostOf(a) - hostOf(b) || a - b);
    this.rowOf = new Uint32Array(this.order.length);
    this.order.forEach((rank, row) => (this.rowOf[rank] = row));

    const columns = Math.ceil((this.wall - heat.origin_s) / heat.width_s);
    this.size = { rows: this.order.length, columns: clamp(columns, 1, heat.columns) };
    /** @type {Area} */
    this.shown = this.whole();
    /** @type {Cell} */
    this.cursor = { rows: 0, columns: this.size.columns >> 1 };
    /** @type {(() => void)[]} */
    this.listeners = [];
  }

  /** @returns {Area} */
  whole() {
    const { rows, columns } = this.size;
    return { rows: { first: 0, end: rows }, columns: { first: 0, end: columns } };
  }

  isWhole() {
    return AXES.every((axis) => lengthOf(this.shown[axis]) === this.size[axis]);
  }

  /** @param {number} row */
  rankIn(row) {
    return this.ranks[this.order[row]];
  }

  /** @param {number} column */
  startOf(column) {
    return clamp(this.heat.origin_s + column * this.heat.width_s, 0, this.wall);
  }

  /** @param {number} seconds */
  columnAt(seconds) {
    const column = Math.floor((seconds - this.heat.origin_s) / this.heat.width_s);
    return clamp(column, 0, this.size.columns - 1);
  }

  /**
   * The rows of a finding or change, in order.
   * @param {Stretch} stretch
   */
  rowsOf({ ranges }) {
    const rows = ranges.flatMap(([first, end]) => Array.from(this.rowOf.subarray(first, end)));
    return rows.sort((a, b) => a - b);
  }

  /**
   * The letters of one map as numbers, a row after another.
   * @param {string[]} texts
   */
  decode(texts) {
    const values = new Uint8Array(128);
    Array.from(this.heat.letters).forEach((letter, at) => (values[letter.charCodeAt(0)] = at));
    const cells = new Uint8Array(this.size.rows * this.size.columns);
    let at = 0;
    for (const rank of this.order)
      for (let column = 0; column < this.size.columns; column++)
        cells[at++] = values[texts[rank].charCodeAt(column)];
    return cells;
  }

  /** @param {number} heat */
  shareOf(heat) {
    return (heat - HEAT.USUAL) / (this.heat.letters.length - 1 - HEAT.USUAL);
  }

  /**
   * Shows as much of an area as the run has, and never so little that it loses its context.
   * @param {Area} area
   */
  show(area) {
    for (const axis of AXES) {
      const asked = lengthOf(area[axis]);
      const length = Math.min(this.size[axis], Math.max(FEWEST[axis], Math.round(asked)));
      const centred = Math.round(area[axis].first + (asked - length) / 2);
      const first = clamp(centred, 0, this.size[axis] - length);
      this.shown[axis] = { first, end: first + length };
      this.cursor[axis] = clamp(this.cursor[axis], first, first + length - 1);
    }
    for (const listener of this.listeners) listener();
  }

  /**
   * Keeps the cell where it is on the screen.
   * @param {number} factor Below 1 to zoom in.
   * @param {Cell} cell
   */
  zoom(factor, cell) {
    const scaled = (/** @type {Axis} */ axis) => {
      const centre = cell[axis] + 0.5;
      const { first, end } = this.shown[axis];
      if (factor < 1 && end - first <= FEWEST[axis]) return { first, end };
      return { first: centre + (first - centre) * factor, end: centre + (end - centre) * factor };
    };
    this.show({ rows: scaled("rows"), columns: scaled("columns") });
  }

  /**
   * @param {Area} from
   * @param {Cell} by
   */
  pan(from, by) {
    const moved = (/** @type {Axis} */ axis) => ({
      first: from[axis].first + by[axis],
      end: from[axis].end + by[axis],
    });
    this.show({ rows: moved("rows"), columns: moved("columns") });
  }

  /**
   * The view follows the cursor.
   * @param {Axis} axis
   * @param {number} by
   */
  moveCursor(axis, by) {
    const target = clamp(this.cursor[axis] + by, 0, this.size[axis] - 1);
    const beyond = target - clamp(target, this.shown[axis].first, this.shown[axis].end - 1);
    this.cursor[axis] = target;
    if (beyond) this.pan(this.shown, { rows: 0, columns: 0, [axis]: beyond });
  }

  /** @param {Stretch} stretch */
  showStretch(stretch) {
    const rows = this.rowsOf(stretch);
    const first = this.columnAt(stretch.start_s);
    const end = this.columnAt(stretch.end_s) + 1;
    const margin = (end - first) / 2;
    this.cursor = { rows: rows[0], columns: Math.floor((first + end) / 2) };
    this.show({
      rows: { first: rows[0] - FEWEST.rows, end: rows[rows.length - 1] + 1 + FEWEST.rows },
      columns: { first: first - margin, end: end + margin },
    });
  }
}
