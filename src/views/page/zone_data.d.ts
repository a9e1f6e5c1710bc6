/* What views/zones.c writes. docs/functions.md explains the keys. */

interface Report {
  functions: Zone[];
  regions: Zone[];
}

interface Zone {
  name: string;
  count: Figure;
  time_s: Figure;
  self_s: Figure;
  untimed: number;
  events: Record<string, Figure>;
  counting: Record<string, { unit: string | null; scaled: boolean; unavailable: string | null }>;
  slowest: { rank: number; time_s: number; mean_s: number } | null;
  refused?: string | null;
}
