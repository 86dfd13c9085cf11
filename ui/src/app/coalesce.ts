/** The least time between two runs, so that a flood of events cannot keep the window busy. */
const REST_MS = 100;

/** Runs `work` one at a time. Any number of calls during a run cause one more run after it. */
export function coalesce(work: () => Promise<unknown>): () => void {
  let running = false;
  let wanted = false;

  async function drain(): Promise<void> {
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
        await new Promise((resolve) => setTimeout(resolve, REST_MS));
      }
    } finally {
      running = false;
    }
  }

  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
