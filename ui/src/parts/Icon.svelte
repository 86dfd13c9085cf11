<script lang="ts">
  import type { Tone } from "../text/labels";
  import { ICONS, type IconName } from "./icons";

  interface Props {
    name: IconName;
    size?: number;
    tone?: Tone;
    /** For an icon that says what no text beside it does. */
    label?: string;
  }

  const { name, size = 16, tone, label }: Props = $props();
</script>

<svg
  viewBox="0 0 16 16"
  width={size}
  height={size}
  class={{ toned: tone }}
  data-tone={tone}
  role="img"
  aria-label={label}
  aria-hidden={!label}
>
  <path d={ICONS[name]} />
</svg>

<style>
  svg {
    flex: none;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.4;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
</style>
