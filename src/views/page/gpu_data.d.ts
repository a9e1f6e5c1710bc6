/* What views/gpu.c writes. docs/gpu.md explains the keys. */

interface Report {
  gpu: { unavailable: string | null; devices: Gpu[]; works: GpuWork[]; work_count: number } | null;
}

interface Gpu {
  rank: number;
  host: string;
  device: number;
  index: Figure;
  name: string | null;
  kernels: number;
  copies: number;
  busy_s: number;
  collective_s: number;
  speed: Figure;
  power_w: Figure;
}

interface GpuWork {
  name: string;
  shape: string | null;
  place: string;
  count: number;
  bytes: Figure;
  time_s: Figure;
  each_s: Figure;
  slowest: { rank: number; each_s: number } | null;
}
