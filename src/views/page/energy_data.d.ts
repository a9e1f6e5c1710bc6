/* What views/energy.c adds to the report. */

interface Report {
  energy: Energy;
  power: PowerCurve[];
}

interface Energy {
  energy_j: Figure;
  power_w: Figure;
  delay_product_js: Figure;
  coverage: Figure;
  unavailable: string | null;
  unread: string | null;
  domains: EnergyDomain[];
}

interface EnergyDomain {
  name: string;
  source: string;
  summed: boolean;
  hosts: number;
  energy_j: Figure;
  power_w: Figure;
}

interface PowerCurve {
  name: string;
  /** In equal parts of the run. */
  power_w: Figure[];
}

interface Zone {
  energy_j: Figure;
  energy_below_resolution: boolean;
}

interface Finding {
  lost_j: Figure;
}
