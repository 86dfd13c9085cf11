<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";
  import type { IconName } from "./icons";

  const { icon, title, children }: { icon: IconName; title: string; children: Snippet } = $props();
</script>

<div class="empty stack muted">
  <span><Icon name={icon} size={24} tone="accent" /></span>
  <h2>{title}</h2>
  {@render children()}
</div>

<style>
  .empty {
    align-items: center;
    max-width: 580px;
    margin: 0 auto;
    padding: 64px var(--gutter);
    text-align: center;
  }

  span {
    display: flex;
    padding: 12px;
    border-radius: 50%;
    background: var(--accent-soft);
  }

  h2 {
    color: var(--text);
    font-size: var(--large);
  }
</style>
