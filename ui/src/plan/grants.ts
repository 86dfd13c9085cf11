import type { AccountFacts } from "../bindings/AccountFacts";
import type { Escalation } from "../bindings/Escalation";
import type { Review } from "../bindings/Review";
import type { Target } from "../bindings/Target";

/** The rights that a plan adds on one target. */
export interface TargetGrants {
  target: Target;
  baseline: string;
  account: AccountFacts | undefined;
  grants: Grant[];
}

/** Rights that one or more steps add alike. */
export interface Grant {
  /** Counting from 1. */
  steps: number[];
  escalation: Escalation;
}

export function grantsOf({ plan, escalations }: Review): TargetGrants[] {
  const targets = new Map<Target, TargetGrants>();
  for (const escalation of escalations) {
    const { target, baseline, step } = escalation;
    const accountId = plan.steps[step]?.resolved?.account;
    const account = plan.facts.accounts.find(({ id }) => id === accountId);
    const group = targets.get(target) ?? { target, baseline, account, grants: [] };
    targets.set(target, group);

    const alike = group.grants.find((grant) => terms(grant.escalation) === terms(escalation));
    if (alike) alike.steps.push(step + 1);
    else group.grants.push({ steps: [step + 1], escalation });
  }
  return [...targets.values()];
}

function terms(escalation: Escalation): string {
  return JSON.stringify({ ...escalation, step: undefined });
}
