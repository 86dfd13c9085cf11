<script lang="ts">
  import type { AuditRecord } from "../bindings/AuditRecord";
  import Icon from "../parts/Icon.svelte";
  import Message from "../parts/Message.svelte";
  import Visible from "../parts/Visible.svelte";
  import { moment, timeOfDay } from "../text/time";
  import { count, sentence } from "../text/words";
  import { lookOf, type Run } from "./timeline";

  const READS_AT_ONCE = 100;

  const { run }: { run: Run } = $props();
  const { latest, records } = $derived(run);
  const look = $derived(lookOf(latest));
  const reads = $derived(latest.kind === "read");
  let readsShown = $state(0);
  const calls = $derived(reads ? records.slice(-(readsShown || 1)).reverse() : [latest]);
</script>

{#snippet call({ method, path, status }: AuditRecord)}
  <code class={{ "one-line": reads && !readsShown }} title={path}>
    {#if status}<span class={{ toned: status >= 400 }} data-tone="danger">{status}</span>{/if}
    {method}
    <Visible text={path?.split("?")[0] ?? ""} />
  </code>
{/snippet}

<li class="with-icon">
  <Icon name={look.icon} tone={look.tone} />
  <div class="grow">
    <div class="head">
      <p class="grow">
        <strong class={{ toned: look.tone === "danger" }} data-tone={look.tone}>
          {reads ? count(records.length, "read") : look.label}
          {#if !reads && records.length > 1}×{records.length}{/if}
        </strong>
        {#if latest.actor}<span class="small muted">by <bdi>{latest.actor}</bdi></span>{/if}
      </p>
      <time class="small muted fixed" datetime={latest.time} title={moment(latest.time)}>
        {timeOfDay(latest.time)}
      </time>
    </div>
    {#each calls.filter((it) => it.path) as record (record.seq)}{@render call(record)}{/each}
    {#if reads && records.length > calls.length}
      <button class="link small" onclick={() => (readsShown += READS_AT_ONCE)}>
        Show more reads
      </button>
    {/if}
    {#if latest.detail}<p class="detail small muted">
        <Message text={sentence(latest.detail)} />
      </p>{/if}
  </div>
</li>

<style>
  li {
    position: relative;
    padding-bottom: 8px;
  }

  li:not(:last-child)::before {
    position: absolute;
    inset: 20px auto 0 7.5px;
    border-left: 1px solid var(--line);
    content: "";
  }

  .head {
    display: flex;
    align-items: baseline;
    gap: 8px;
  }

  time {
    font-variant-numeric: tabular-nums;
  }

  code {
    display: block;
    color: var(--muted);
    font-size: 0.6875rem;
  }

  .detail {
    overflow: hidden;
    unicode-bidi: plaintext;
  }
</style>
