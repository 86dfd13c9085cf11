<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    /** The person pressed Escape. */
    oncancel: () => void;
    children: Snippet;
    actions?: Snippet;
  }

  const { title, oncancel, children, actions }: Props = $props();

  function show(dialog: HTMLDialogElement): () => void {
    const opener = document.activeElement;
    dialog.showModal();
    return () => {
      if (opener instanceof HTMLElement) queueMicrotask(() => opener.focus());
    };
  }
</script>

<dialog aria-label={title} {oncancel} {@attach show}>
  <div class="stack">
    <h2>{title}</h2>
    {@render children()}
    {#if actions}<div class="actions row">{@render actions()}</div>{/if}
  </div>
</dialog>

<style>
  dialog {
    width: 500px;
    margin: auto;
    padding: 20px;
    border: 1px solid var(--line);
    border-radius: 12px;
    background: var(--surface);
    box-shadow: var(--shadow);
    color: inherit;
  }

  dialog::backdrop {
    background: rgb(8 10 16 / 55%);
  }

  h2 {
    font-size: var(--large);
  }

  .actions {
    justify-content: flex-end;
    margin-top: 4px;
  }
</style>
