/* What views/page_samples.c adds to the report. */

interface Report {
  sampling: Sampling | null;
}

interface Sampling {
  columns: number;
  rows: number;
  events: SampledEvent[];
  values: SamplePlot[];
  rates: SamplePlot[];
}

interface SampledEvent {
  request: string;
  count: number;
  outcome: string;
  remark: string;
}

interface SamplePlot {
  title: string;
  measure: string;
  caveats: string;
  /** Then `low` and `high` are powers of ten. */
  logarithmic: boolean;
  low: number;
  high: number;
  layers: string[];
  /** Pairs of a layer's number plus one, or 0, and a count of cells; up each column in turn. */
  runs: number[];
}
