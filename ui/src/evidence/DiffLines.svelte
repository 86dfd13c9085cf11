<script lang="ts">
  import type { FileDiff } from "../bindings/FileDiff";
  import type { Tone } from "../text/labels";
  import { count } from "../text/words";
  import CodeLine from "./CodeLine.svelte";
  import CodeText from "./CodeText.svelte";
  import { rowsOf, segmentsOf, type Row } from "./diff";

  const ROWS_AT_ONCE = 400;
  const LOOKS: Record<Row["kind"], { tone?: Tone; sign?: string }> = {
    hunk: { tone: "neutral" },
    context: {},
    added: { tone: "good", sign: "+" },
    removed: { tone: "danger", sign: "−" },
    remark: { tone: "neutral", sign: "\\" },
  };

  const { file }: { file: FileDiff } = $props();
  const rows = $derived(rowsOf(file));
  let shown = $state(ROWS_AT_ONCE);
</script>

{#each rows.slice(0, shown) as row, index (index)}
  <CodeLine numbers={[row.oldNumber, row.newNumber]} {...LOOKS[row.kind]}>
    {#each segmentsOf(row) as { text, changed }, index (index)}
      <span class={[row.kind, { changed }]}><CodeText {text} /></span>
    {/each}
  </CodeLine>
{/each}
{#if rows.length > shown}
  <button class="link inset" onclick={() => (shown += ROWS_AT_ONCE)}>
    Show more ({count(rows.length - shown, "line")} left)
  </button>
{/if}

<style>
  .hunk,
  .remark {
    color: var(--muted);
  }

  .changed {
    border-radius: 2px;
    background: var(--added-word);
  }

  .changed.removed {
    background: var(--removed-word);
  }
</style>
