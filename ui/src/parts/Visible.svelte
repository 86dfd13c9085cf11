<!-- One line from an agent or a provider, with hidden characters named and so made harmless. -->
<script lang="ts">
  import { reveal } from "../text/hidden";

  const { text }: { text: string } = $props();
</script>

{#each reveal(text) as piece, index (index)}{#if piece.hidden}<span
      title="A hidden character"
      data-tone={piece.text === "CR" ? "neutral" : "caution"}
    >
      {piece.text}
    </span>{:else}{piece.text}{/if}{/each}

<style>
  span {
    margin: 0 1px;
    padding: 0 3px;
    border: 1px solid;
    border-radius: 3px;
    background: var(--tone-soft);
    color: var(--tone);
    font: 0.625rem var(--mono);
  }
</style>
