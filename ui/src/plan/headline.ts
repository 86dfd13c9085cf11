import type { Review } from "../bindings/Review";
import type { Step } from "../bindings/Step";

export function isOpen(step: Step): boolean {
  return step.state === "waiting" || step.state === "running";
}

/** The first change at stake, in the app's words, and how many follow it. */
export function headline({ plan, escalations }: Review): { text: string; more: number } {
  const atStake = (step: Step) => plan.state !== "pending" || isOpen(step);
  const changes = plan.steps.flatMap((step, index) => {
    const writes = step.action !== null || escalations.some((it) => it.step === index);
    return writes && atStake(step) ? [plan.facts.steps[index]?.summary ?? ""] : [];
  });
  return { text: changes[0] ?? "Read-only investigation", more: Math.max(changes.length - 1, 0) };
}
