<!-- A screen's heading. It takes the focus, so that no key press carries over from the last screen. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  const { children }: { children: Snippet } = $props();
</script>

<h1 tabindex="-1" {@attach (heading) => heading.focus({ preventScroll: true })}>
  {@render children()}
</h1>
