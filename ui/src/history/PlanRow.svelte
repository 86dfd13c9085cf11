<script lang="ts">
  import type { PlanSummary } from "../bindings/PlanSummary";
  import AgentWords from "../parts/AgentWords.svelte";
  import Ago from "../parts/Ago.svelte";
  import Badge from "../parts/Badge.svelte";
  import StepBar from "../parts/StepBar.svelte";
  import { PLAN_STATES } from "../text/labels";

  const { plan }: { plan: PlanSummary } = $props();
  const look = $derived(PLAN_STATES[plan.state]);
  const decider = $derived(
    plan.ended_by
      ? `${look.label} by ${plan.ended_by}`
      : plan.approved_by && `Approved by ${plan.approved_by}`,
  );
</script>

<span class="plan">
  <span class="state"><Badge {look} /></span>
  <strong class="one-line">{plan.summary ?? "Read-only investigation"}</strong>
  <span class="when row small muted">
    <Ago time={plan.proposed_at} />
    <StepBar states={plan.step_states} />
  </span>
  <span class="row small">
    <span class="one-line"><AgentWords text={plan.title} /></span>
    <span class="targets muted one-line fixed">{plan.targets.join(", ")}</span>
  </span>
  <span class="decider small muted one-line">{decider}</span>
</span>

<style>
  .plan {
    display: grid;
    grid-template-columns: 126px minmax(0, 1fr) 22%;
    align-content: center;
    gap: 1px 12px;
    height: 56px;
    padding: 0 14px;
    cursor: pointer;
  }

  .plan:hover {
    background: var(--sunken);
  }

  .state {
    display: flex;
    grid-row: span 2;
    align-items: center;
  }

  .when {
    justify-content: flex-end;
  }

  .targets {
    max-width: 50%;
  }

  .decider {
    text-align: right;
  }
</style>
