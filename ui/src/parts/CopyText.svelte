<script lang="ts">
  import CopyButton from "./CopyButton.svelte";

  const { text }: { text: string } = $props();
</script>

<div class="panel row">
  <pre class="grow">{text}</pre>
  <CopyButton {text} />
</div>

<style>
  div {
    gap: 12px;
    padding: 6px 6px 6px 12px;
    color: var(--text);
    text-align: start;
  }
</style>
