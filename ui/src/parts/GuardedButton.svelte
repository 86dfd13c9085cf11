<!-- A button that grants something. It ignores presses just after it or the window appears. -->
<script lang="ts">
  import { onMount, type Snippet } from "svelte";
  import { Guard } from "./guard.svelte";

  interface Props {
    primary?: boolean;
    disabled?: boolean;
    describedby?: string;
    onpress: () => void;
    children: Snippet;
  }

  const { primary = false, disabled = false, describedby, onpress, children }: Props = $props();
  const guard = new Guard();

  onMount(() => {
    guard.unsettle();
    return () => guard.cancel();
  });

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === "Enter" || event.key === " ") guard.beginPress(event.repeat);
  }
</script>

<svelte:window onfocus={() => guard.unsettle()} />

<button
  type="button"
  class={["button", { primary }]}
  aria-disabled={disabled || !guard.ready}
  aria-describedby={describedby}
  onpointerdown={() => guard.beginPress()}
  {onkeydown}
  onclick={() => guard.endPress() && !disabled && onpress()}
>
  {@render children()}
</button>
