<script lang="ts">
  import type { Comparison } from "../bindings/Comparison";
  import Disclosure from "../parts/Disclosure.svelte";
  import Visible from "../parts/Visible.svelte";
  import { count } from "../text/words";
  import CommitLine from "./CommitLine.svelte";
  import Files from "./Files.svelte";

  const OPEN_COMMITS = 5;

  const { comparison }: { comparison: Comparison } = $props();
  const { commits, files, removes, repository, truncated } = $derived(comparison);
</script>

<Disclosure bar startOpen={commits.length <= OPEN_COMMITS}>
  {#snippet summary()}
    <strong class="grow">
      {count(commits.length, "commit")}
      {removes ? "out of" : "into"} production
    </strong>
    {#if truncated}<span class="badge" data-tone="caution">There is more than is shown</span>{/if}
    <span class="small muted">{repository} · {count(files.length, "file")}</span>
  {/snippet}
  <ul>
    {#each commits as commit, index (index)}
      <li class="row">
        <CommitLine {commit} />
        <bdi class="author small muted one-line"><Visible text={commit.author ?? ""} /></bdi>
      </li>
    {/each}
  </ul>
</Disclosure>
<Files {files} />

<style>
  li {
    padding: 0 14px 6px 34px;
  }

  .author {
    max-width: 30%;
  }
</style>
