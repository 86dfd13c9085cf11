<!-- What the person must know before the rest of the page. -->
<script lang="ts">
  import { navigation } from "../app/navigation.svelte";
  import type { AppError } from "../bindings/AppError";
  import type { PlanId } from "../bindings/PlanId";
  import type { Review } from "../bindings/Review";
  import CopyButton from "../parts/CopyButton.svelte";
  import Notice from "../parts/Notice.svelte";
  import Sentences from "../parts/Sentences.svelte";
  import { sentence } from "../text/words";
  import Outcome from "./Outcome.svelte";

  const { review, recheckError }: { review: Review; recheckError: AppError | null } = $props();
  const { plan, differences, resume_prompt: prompt } = $derived(review);
  const pending = $derived(plan.state === "pending");
</script>

{#snippet link(id: PlanId | null, label: string)}
  {#if id}<button class="button" onclick={() => navigation.open(id)}>{label}</button>{/if}
{/snippet}

{#if plan.ended_at}
  <Outcome {review}>{@render link(plan.replaced_by, "Open the replacement")}</Outcome>
{/if}
{#if pending && plan.facts.changes.length > 0}
  <Notice tone="caution" icon="caution" title="Things have moved since this plan was last shown">
    <Sentences items={plan.facts.changes} />
  </Notice>
{/if}
{#if pending && recheckError}
  <Notice tone="caution" icon="question" title="The facts could not be read again">
    <p>{sentence(recheckError.message)} You are seeing them as they were last read.</p>
  </Notice>
{/if}
{#if prompt && !review.agent_present}
  <Notice tone="caution" icon="agent" title="Waiting for the agent">
    <p>The next step is the agent's, and none is connected. Paste this into any chat:</p>
    <pre>{prompt}</pre>
    {#snippet actions()}<CopyButton text={prompt} />{/snippet}
  </Notice>
{/if}
{#if plan.replaces}
  <Notice tone={pending ? "accent" : "neutral"} icon="swap" title="This replaces an earlier plan">
    <Sentences items={differences} />
    {#snippet actions()}{@render link(plan.replaces, "Open the earlier plan")}{/snippet}
  </Notice>
{/if}

<style>
  pre {
    margin-top: 4px;
  }
</style>
