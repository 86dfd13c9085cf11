<script lang="ts">
  import Icon from "../parts/Icon.svelte";
  import { sentence } from "../text/words";

  const { what, reason }: { what: string; reason: string } = $props();
</script>

<p class="with-icon">
  <Icon name="question" tone="caution" />
  <span>
    <strong class="toned" data-tone="caution">{what} could not be read.</strong>
    {sentence(reason)}
  </span>
</p>
