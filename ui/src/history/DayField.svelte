<script lang="ts">
  let { label, value = $bindable() }: { label: string; value: string } = $props();
</script>

<label class="field small">
  {label}
  <input type="date" max="9999-12-31" class={{ empty: !value }} bind:value />
</label>

<style>
  .empty {
    color: var(--muted);
  }
</style>
