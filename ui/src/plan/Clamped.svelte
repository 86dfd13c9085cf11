<!-- Prose of any length, kept to two lines so that it cannot push the facts out of view. -->
<script lang="ts">
  const { text }: { text: string } = $props();
  let open = $state(false);
  let shownHeight = $state(0);
  let fullHeight = $state(0);
</script>

<div class="clamped">
  <div class={["grow", { closed: !open }]} bind:clientHeight={shownHeight}>
    <p bind:clientHeight={fullHeight}>{text}</p>
  </div>
  {#if open || fullHeight > shownHeight + 1}
    <button class="link small fixed" aria-expanded={open} onclick={() => (open = !open)}>
      {open ? "Less" : "More"}
    </button>
  {/if}
</div>

<style>
  .clamped {
    display: flex;
    align-items: baseline;
    gap: 12px;
  }

  .closed {
    max-height: 40px;
    overflow: hidden;
  }

  p {
    line-height: 20px;
    text-align: left;
    white-space: pre-wrap;
    unicode-bidi: plaintext;
  }
</style>
