<script lang="ts">
  import { nowByMinute, nowBySecond } from "../text/clock";
  import { countsSeconds, moment, span } from "../text/time";

  const { until }: { until: string } = $props();
  const end = $derived(Date.parse(until));
  const left = $derived(end - (countsSeconds(end - nowByMinute()) ? nowBySecond() : nowByMinute()));
</script>

<time datetime={until} title={moment(until)}>{span(left)}</time>

<style>
  time {
    font-variant-numeric: tabular-nums;
  }
</style>
