<script lang="ts">
  import type { Snippet } from "svelte";

  const { title, about, children }: { title: string; about: string; children: Snippet } = $props();
</script>

<section aria-label={title}>
  <header>
    <h2>{title}</h2>
    <p class="small muted">{about}</p>
  </header>
  <div class="stack">{@render children()}</div>
</section>

<style>
  section {
    display: grid;
    grid-template-columns: 28% 1fr;
    gap: var(--gutter);
    padding: 18px 20px;
  }

  header p {
    margin-top: 2px;
  }

  .stack {
    gap: 10px;
  }
</style>
