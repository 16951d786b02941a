// What the command says of ./profile, for the page to agree with.
import { execFileSync } from "node:child_process";

export const stipple = (...words) =>
  execFileSync(process.env.STIPPLE, [...words, "profile"], { encoding: "utf8", stdio: "pipe" });

/** Each function's percentages in `stipple report`, by name. */
export function reportedRows(...options) {
  const { rows, seconds } = JSON.parse(stipple("report", "--json", "--limit", "0", ...options));
  const percentsOf = (row) => ({
    self: (100 * row.self_seconds) / seconds,
    total: (100 * row.total_seconds) / seconds,
  });
  return Object.fromEntries(rows.map((row) => [row.name, percentsOf(row)]));
}
