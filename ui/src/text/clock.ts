import { createSubscriber } from "svelte/reactivity";

/** The time now, as a value that is drawn again at each tick. It ticks only while it is shown. */
function clock(tickMs: number): () => number {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, tickMs);
    return () => clearInterval(timer);
  });
  return () => {
    subscribe();
    return Date.now();
  };
}

export const nowBySecond = clock(1000);
export const nowByMinute = clock(60_000);
