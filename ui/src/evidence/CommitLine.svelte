<script lang="ts">
  import type { Commit } from "../bindings/Commit";
  import Visible from "../parts/Visible.svelte";

  const { commit }: { commit: Commit } = $props();
  const [subject = ""] = $derived((commit.message ?? "").split(/\r?\n/));
</script>

<span class="row grow">
  <code class="fixed" title={commit.sha}>{commit.sha.slice(0, 7)}</code>
  <bdi class="one-line" title={commit.message}><Visible text={subject} /></bdi>
</span>

<style>
  code {
    padding: 0 5px;
    border-radius: 4px;
    background: var(--sunken);
  }
</style>
