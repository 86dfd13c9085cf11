<!-- A setting that is on or off. It shows what is stored, never what was merely clicked. -->
<script lang="ts">
  import { Task } from "../app/task.svelte";
  import Failure from "../parts/Failure.svelte";

  interface Props {
    label: string;
    hint?: string;
    checked: boolean;
    save: (checked: boolean) => Promise<unknown>;
  }

  const { label, hint, checked, save }: Props = $props();
  const saving = new Task();
</script>

<button
  class="row"
  role="switch"
  aria-checked={checked}
  onclick={() => saving.run(() => save(!checked))}
>
  <span class="grow">
    {label}
    {#if hint}<span class="hint small muted">{hint}</span>{/if}
  </span>
  <span class="track fixed"></span>
</button>
<Failure error={saving.error} />

<style>
  button {
    font-weight: 500;
  }

  .hint {
    display: block;
    font-weight: 400;
  }

  .track {
    display: flex;
    width: 32px;
    padding: 2px;
    border-radius: 9px;
    background: var(--line-strong);
  }

  .track::before {
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: #fff;
    content: "";
  }

  [aria-checked="true"] .track {
    justify-content: flex-end;
    background: var(--accent-solid);
  }
</style>
