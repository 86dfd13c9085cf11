<!-- A part that opens on demand. What is closed is not drawn, so large ones cost nothing. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";

  interface Props {
    startOpen?: boolean;
    /** Whether the summary is a whole row of a card. */
    bar?: boolean;
    summary: Snippet;
    children: Snippet;
  }

  const { startOpen = false, bar = false, summary, children }: Props = $props();
  let chosen = $state<boolean>();
  const open = $derived(chosen ?? startOpen);
</script>

<div>
  <button type="button" class={{ bar }} aria-expanded={open} onclick={() => (chosen = !open)}>
    <span class="chevron muted"><Icon name="chevron" size={12} /></span>
    {@render summary()}
  </button>
  {#if open}{@render children()}{/if}
</div>

<style>
  button {
    display: flex;
    align-items: center;
    gap: 6px;
    width: 100%;
  }

  .bar {
    gap: 8px;
    padding: 7px 14px;
    outline-offset: -2px;
  }

  .bar:hover {
    background: var(--sunken);
  }

  .chevron {
    display: flex;
    flex: none;
  }

  [aria-expanded="true"] .chevron {
    transform: rotate(90deg);
  }
</style>
