<script lang="ts">
  import type { LogExcerpt } from "../bindings/LogExcerpt";
  import Disclosure from "../parts/Disclosure.svelte";
  import { count } from "../text/words";
  import CodeLine from "./CodeLine.svelte";
  import CodeText from "./CodeText.svelte";

  /** How many lines are shown on each side of the error until the person asks for the rest. */
  const CONTEXT = 2;

  const { log }: { log: LogExcerpt } = $props();
  let whole = $state(false);
  const lines = $derived(
    log.lines.map((text, index) => ({ text, number: log.first_line + index })),
  );
  const centre = $derived(log.error_line ?? log.first_line + lines.length - CONTEXT);
  const shown = $derived(lines.filter((it) => whole || Math.abs(it.number - centre) <= CONTEXT));
</script>

<Disclosure bar startOpen>
  {#snippet summary()}
    <strong class="grow">Build log</strong>
    <span class="small muted">
      {#if log.error_line}First error at line {log.error_line} of{:else}The end of{/if}
      {count(log.total_lines, "line")}
    </span>
  {/snippet}
  {#each shown as { text, number } (number)}
    {const failing = $derived(number === log.error_line)}
    <CodeLine numbers={[number]} tone={failing ? "danger" : undefined} sign={failing ? "!" : ""}>
      <CodeText {text} />
    </CodeLine>
  {/each}
  {#if shown.length < lines.length}
    <button class="link inset small" onclick={() => (whole = true)}>
      Show {count(lines.length - shown.length, "more line")}
    </button>
  {/if}
</Disclosure>
