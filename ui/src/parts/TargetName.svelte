<script lang="ts">
  import type { Provider } from "../bindings/Provider";
  import type { Target } from "../bindings/Target";
  import { PROVIDERS } from "../text/labels";
  import Icon from "./Icon.svelte";

  const { target }: { target: Target } = $props();
  const [provider, name] = $derived(target.split(":") as [Provider, string]);
</script>

<span class="target" title={target}>
  <Icon name={provider} size={14} />
  <span class="muted fixed">{PROVIDERS[provider]}</span>
  <strong>{name}</strong>
</span>

<style>
  .target {
    display: inline-flex;
    align-items: center;
    gap: 5px;
    color: var(--text);
  }
</style>
