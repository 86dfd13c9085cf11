<script lang="ts">
  import { nowByMinute } from "../text/clock";
  import { ago, moment } from "../text/time";

  const { time }: { time: string } = $props();
</script>

<time datetime={time} title={moment(time)}>{ago(time, nowByMinute())}</time>
