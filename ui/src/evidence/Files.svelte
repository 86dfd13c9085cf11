<script lang="ts">
  import type { FileDiff } from "../bindings/FileDiff";
  import Disclosure from "../parts/Disclosure.svelte";
  import Visible from "../parts/Visible.svelte";
  import { addsHidden, startingOpen } from "./diff";
  import DiffLines from "./DiffLines.svelte";

  const { files }: { files: FileDiff[] } = $props();
  const open = $derived(startingOpen(files));
</script>

{#each files as file, index (index)}
  <Disclosure bar startOpen={open[index]}>
    {#snippet summary()}
      <code class="grow">
        {#if file.old_path}<span class="muted"><Visible text={file.old_path} /> →</span>{/if}
        <strong><Visible text={file.path} /></strong>
      </code>
      {#if addsHidden(file)}<span class="badge" data-tone="caution">hidden characters</span>{/if}
      {#if file.remark}<span class="badge" data-tone="caution">see remark</span>{/if}
      {#if file.change !== "modified"}
        <span class="badge" data-tone="neutral">{file.change}</span>
      {/if}
      <code class="fixed toned" data-tone="good">+{file.added}</code>
      <code class="fixed toned" data-tone="danger">−{file.removed}</code>
    {/snippet}
    {#if file.remark}<p class="inset toned" data-tone="caution">{file.remark}</p>{/if}
    <DiffLines {file} />
  </Disclosure>
{/each}
