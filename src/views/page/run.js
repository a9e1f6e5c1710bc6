/* What an administrator needs to find the job, and what the page itself gives away. */
import { facts, folded, note } from "./dom.js";
import { UNAVAILABLE, duration, plural } from "./format.js";
import { rankTable } from "./sites.js";
import { startOf } from "./verdict.js";

const FIRST_HOSTS = 16;

/** @param {string[]} hosts */
export function hostList(hosts) {
  const names = hosts.join(", ");
  return hosts.length > FIRST_HOSTS ? folded(plural(hosts.length, "host"), names) : names;
}

/** @param {Report} report */
export function runSection(report) {
  const { command, launch, hosts, exit_status: status, counters_missing: noCounters } = report.run;
  const quoted = new Set(report.sources.filter(({ lines }) => lines).map(({ file }) => file));
  const recorded = report.ranks.length > 0;
  return [
    facts([
      ["Command", command.join(" ") || UNAVAILABLE],
      ["Launched as", launch && launch.join(" ")],
      ["Started", startOf(report) || UNAVAILABLE],
      ["Exit status", status === null ? UNAVAILABLE : String(status)],
      ["Hosts", hostList(hosts)],
      ["Hardware counters", recorded && (noCounters ? `not used: ${noCounters}` : "used")],
      ["Lost to disturbances too small to list", duration(report.minor_lost_s)],
      ["Source lines in this page", quoted.size ? Array.from(quoted).join(", ") : "none"],
    ]),
    report.ranks.length > 1 && folded("Time by rank", rankTable(report)),
    note(`Made by Rubato ${report.version}. This page uses no network.`),
  ];
}
