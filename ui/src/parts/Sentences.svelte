<script lang="ts">
  import Message from "./Message.svelte";

  const { items }: { items: string[] } = $props();
</script>

<ul>
  {#each items as item, index (index)}<li><Message text={item} /></li>{/each}
</ul>

<style>
  ul {
    padding-left: 16px;
    list-style: disc;
  }
</style>
