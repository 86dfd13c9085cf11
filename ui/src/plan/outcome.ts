import type { Plan } from "../bindings/Plan";
import type { WriteOutcome } from "../bindings/WriteOutcome";
import { count } from "../text/words";

/** What a plan has done to the world, from its recorded writes and results. */
export function effectsOf(plan: Plan): string {
  const writes = plan.steps.flatMap((step) => step.writes);
  const total = (...outcomes: WriteOutcome[]) =>
    writes.filter((write) => outcomes.includes(write.outcome)).length;
  const [landed, uncertain] = [total("landed"), total("sent", "unknown")];
  const effects = [
    landed > 0 && `${count(landed, "write")} landed.`,
    uncertain > 0 && `${count(uncertain, "write")} may or may not have landed.`,
    plan.steps.some((step) => step.result?.building) && "A build is still running.",
  ];
  return effects.filter(Boolean).join(" ") || "Nothing was changed.";
}
