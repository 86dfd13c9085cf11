<script lang="ts">
  let { name, value = $bindable() }: { name: string; value: string | undefined } = $props();
  const lines = $derived(value?.trim().split("\n").length ?? 0);

  /** A password field would drop the line breaks of a key, and the dots would hide the loss. */
  function onpaste(event: ClipboardEvent): void {
    const pasted = event.clipboardData?.getData("text/plain") ?? "";
    if (!pasted.trim().includes("\n")) return;
    event.preventDefault();
    value = pasted.replaceAll("\r\n", "\n");
  }
</script>

{#if lines > 1}
  <p class="value row wrap small" role="status">
    <span>Value of <code>{name}</code></span>
    <span class="muted">{lines} lines pasted.</span>
    <button class="link" onclick={() => (value = "")}>Clear</button>
  </p>
{:else}
  <label class="value row wrap small">
    <span>Value of <code>{name}</code></span><input
      class="grow"
      type="password"
      autocomplete="off"
      placeholder="Kept in your keyring. The agent never sees it."
      {onpaste}
      bind:value
    />
  </label>
{/if}

<style>
  .value {
    margin-top: 4px;
    font-weight: 500;
  }

  input {
    flex-basis: 280px;
  }
</style>
