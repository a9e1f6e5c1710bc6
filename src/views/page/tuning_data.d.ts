/* The report of `rubato tune`, from cli/tune/results.c. */

interface Tuning {
  command: string[];
  message: string;
  runs: number;
  settings: number;
  file: string;
  notes: string[];
  whole_runs: TunedFigures[];
  regions: TunedRegion[];
}

interface TunedFigures {
  label: string;
  setting: { text: string };
  measurements: number;
  time_s: Figure;
  energy_j: Figure;
  saving: Figure;
  saving_margin: Figure;
  chosen?: boolean;
  applied?: boolean;
}

interface TunedAxis {
  knob: string | null;
  levels: string[];
}

interface TunedRegion extends TunedFigures {
  heat_map: { rows: TunedAxis; columns: TunedAxis; savings: Figure[][]; best: number[] };
}
