<script lang="ts">
  import type { Snippet } from "svelte";

  const { title, aside, children }: { title: string; aside?: Snippet; children: Snippet } =
    $props();
</script>

<section class="panel" aria-label={title}>
  <header class="row">
    <h2 class="grow one-line">{title}</h2>
    {#if aside}<div class="row fixed small muted">{@render aside()}</div>{/if}
  </header>
  {@render children()}
</section>

<style>
  header {
    padding: 7px 14px;
    border-bottom: 1px solid var(--line);
  }
</style>
