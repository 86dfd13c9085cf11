<script lang="ts"></script>

<p class="muted" role="status">Loading…</p>

<style>
  /* Most loads end before anyone could read it. */
  p {
    padding: 48px;
    text-align: center;
    animation: wait 300ms step-end;
  }

  @keyframes wait {
    from {
      visibility: hidden;
    }
  }
</style>
