import type { PlanQuery } from "../bindings/PlanQuery";
import type { PlanState } from "../bindings/PlanState";

/** What the person has typed. The days are `YYYY-MM-DD` in their time zone, and both count. */
export interface Filters {
  search: string;
  state: PlanState | "";
  target: string;
  from: string;
  to: string;
}

export const NO_FILTERS: Filters = { search: "", state: "", target: "", from: "", to: "" };

export function queryOf({ search, state, target, from, to }: Filters): PlanQuery {
  return {
    search: search.trim() || null,
    state: state || null,
    target: target.trim() || null,
    since: from ? new Date(`${from}T00:00:00`).toISOString() : null,
    until: to ? new Date(`${to}T23:59:59.999`).toISOString() : null,
  };
}
