<script lang="ts">
  const { items }: { items: string[] } = $props();
</script>

<ul>
  {#each items as item, index (index)}<li>{item}</li>{/each}
</ul>

<style>
  ul {
    padding-left: 16px;
    list-style: disc;
  }
</style>
