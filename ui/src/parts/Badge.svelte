<script lang="ts">
  import type { Look } from "../text/labels";
  import Icon from "./Icon.svelte";

  const { look }: { look: Look } = $props();
</script>

<span class="badge" data-tone={look.tone}><Icon name={look.icon} size={13} />{look.label}</span>
