<script lang="ts">
  import Card from "../parts/Card.svelte";
  import Icon from "../parts/Icon.svelte";
  import Message from "../parts/Message.svelte";
  import { RISKS } from "../text/labels";
  import { count } from "../text/words";
  import type { Concern } from "./concerns";

  /** More than this many are folded away, unless they are grave. */
  const FIRST_CONCERNS = 5;

  const { title, concerns }: { title: string; concerns: Concern[] } = $props();
  let all = $state(false);
  const shown = $derived(
    concerns.filter(({ risk }, index) => all || index < FIRST_CONCERNS || risk === "high"),
  );
</script>

<Card {title}>
  <ul class="inset">
    {#each shown as { risk, message, step }, index (index)}
      {const { icon, tone, label } = $derived(RISKS[risk])}
      <li class="with-icon">
        <Icon name={icon} {tone} {label} />
        <span class={["grow", { grave: risk === "high" }]}><Message text={message} /></span>
        {#if step}<span class="small muted fixed">Step {step}</span>{/if}
      </li>
    {:else}
      <li class="muted">Countersign found nothing to warn about in what it read.</li>
    {/each}
    {#if shown.length < concerns.length}
      <li>
        <button class="link small" onclick={() => (all = true)}>
          Show {count(concerns.length - shown.length, "more warning")}
        </button>
      </li>
    {/if}
  </ul>
</Card>

<style>
  ul {
    display: grid;
    gap: 4px;
  }

  .grave {
    color: var(--danger);
    font-weight: 550;
  }

  button {
    margin-left: 24px;
  }
</style>
