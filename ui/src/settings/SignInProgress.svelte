<script lang="ts">
  import type { LoginProgress } from "../bindings/LoginProgress";
  import CopyText from "../parts/CopyText.svelte";

  const { progress }: { progress: LoginProgress | undefined } = $props();
</script>

<div class="stack" role="status">
  {#if progress?.stage === "device"}
    <p>Type this code at <strong>{progress.url}</strong></p>
    <CopyText text={progress.code} />
  {:else if progress?.stage === "browser"}
    <p>Finish signing in in your browser. If it did not open, go to this address:</p>
    <CopyText text={progress.url} />
  {:else}
    <p class="muted">Signing in…</p>
  {/if}
</div>
