/* What views/span_json.c writes. docs/span.md explains the keys. */

interface Report {
  span: WorkAndSpan | { unavailable: string } | null;
}

interface SpanPart {
  name: string;
  kind: string;
  work_s: number;
  span_s: number;
  parallelism: Figure;
  critical_share: Figure;
  tasks?: number;
  too_fine?: boolean;
}

interface SpanCandidate {
  name: string;
  curve: { factor: number; parallelism: number }[];
}

interface WorkAndSpan {
  work_s: number;
  span_s: number;
  parallelism: Figure;
  tasks: number;
  supported: boolean;
  caveats: { kind: string; unsupported: boolean; message: string; sites: string[] }[];
  sites: SpanPart[];
  zones: SpanPart[];
  speed_ups: { cores: number; least: Figure; most: Figure }[];
  candidates: SpanCandidate[];
}
