<script lang="ts">
  import type { Snippet } from "svelte";
  import type { Tone } from "../text/labels";

  interface Props {
    numbers: (number | undefined)[];
    tone?: Tone;
    sign?: string;
    children: Snippet;
  }

  const { numbers, tone, sign = "", children }: Props = $props();
</script>

<div class="line" data-tone={tone}>
  {#each numbers as number, index (index)}
    <span class="number" aria-hidden="true">{number}</span>
  {/each}
  <span class="sign">{sign}</span>
  <code>{@render children()}</code>
</div>

<style>
  .line {
    display: flex;
    font: var(--small) / 1.65 var(--mono);
    font-variant-ligatures: none;
  }

  .line[data-tone] {
    background: var(--tone-soft);
  }

  .number,
  .sign {
    flex: none;
    width: 6ch;
    color: var(--tone, var(--muted));
    text-align: right;
    -webkit-user-select: none;
    user-select: none;
  }

  .sign {
    width: 3ch;
    text-align: center;
  }

  code {
    flex: 1;
    padding-right: 14px;
    overflow: hidden;
    white-space: pre-wrap;
    tab-size: 4;
    /* Right-to-left letters must not reorder the code around them. */
    unicode-bidi: bidi-override;
  }
</style>
