<!-- A line that the agent wrote, marked wherever it stands among verified facts. -->
<script lang="ts">
  import Icon from "./Icon.svelte";

  const { text }: { text: string } = $props();
</script>

<span class="words" title="The agent's words, not verified">
  <Icon name="agent" size={13} label="The agent says:" />
  <bdi>{text}</bdi>
</span>

<style>
  .words {
    color: var(--agent);
  }

  .words :global(svg) {
    vertical-align: -2px;
  }
</style>
