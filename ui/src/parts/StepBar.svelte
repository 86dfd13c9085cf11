<script lang="ts">
  import type { StepState } from "../bindings/StepState";
  import { STEP_STATES } from "../text/labels";
  import { count } from "../text/words";

  const { states }: { states: StepState[] } = $props();
  const done = $derived(states.filter((state) => state === "done").length);
</script>

<span class="bar fixed" role="img" aria-label="{done} of {count(states.length, 'step')} done">
  {#each states as state, index (index)}<span data-tone={STEP_STATES[state].tone}></span>{/each}
</span>

<style>
  .bar {
    display: flex;
    column-gap: 2px;
    width: 56px;
    height: 5px;
  }

  .bar:has(> :nth-child(12)) {
    column-gap: 0;
  }

  .bar span {
    flex: 1;
    border-radius: 2px;
    background: var(--tone);
  }

  .bar [data-tone="neutral"] {
    opacity: 0.3;
  }
</style>
