<script lang="ts">
  import { Task } from "../app/task.svelte";
  import Icon from "./Icon.svelte";

  const { text }: { text: string } = $props();
  const copying = new Task();
  let copied = $state(false);

  async function copy(): Promise<void> {
    copied = await copying.run(() => navigator.clipboard.writeText(text));
  }
</script>

<button
  type="button"
  class="button"
  aria-live="polite"
  onclick={copy}
  onblur={() => (copied = false)}
>
  <Icon name={copied ? "check" : "copy"} size={14} />
  {#if copying.error}Could not copy{:else if copied}Copied{:else}Copy{/if}
</button>
