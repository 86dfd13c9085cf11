<!-- A line of code or of a log. A very long one is drawn a part at a time. -->
<script lang="ts">
  import Visible from "../parts/Visible.svelte";
  import { count } from "../text/words";

  const FIRST_CHARACTERS = 600;
  const MORE_CHARACTERS = 20_000;

  const { text }: { text: string } = $props();
  let shown = $state(FIRST_CHARACTERS);
</script>

<Visible text={text.slice(0, shown)} />{#if text.length > shown}<button
    class="link"
    onclick={() => (shown += MORE_CHARACTERS)}
  >
    … {count(text.length - shown, "more character")}
  </button>{/if}
