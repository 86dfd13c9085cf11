<script lang="ts">
  let { label, value = $bindable() }: { label: string; value: string } = $props();
</script>

<label class="field small">
  {label}
  <input type="date" max="9999-12-31" class={{ empty: !value }} bind:value />
</label>

<style>
  label {
    position: relative;
  }

  input {
    height: 30px;
  }

  /* WebKit fills an empty date with today's, which looks like a filter. */
  .empty:not(:focus-within)::-webkit-datetime-edit {
    opacity: 0;
  }

  label:has(.empty):not(:focus-within)::after {
    position: absolute;
    bottom: 6px;
    left: 10px;
    color: var(--muted);
    font-weight: 400;
    content: "Any day";
    pointer-events: none;
  }
</style>
