import type { AppError } from "../bindings/AppError";

/** Something the window has asked for: whether it is under way, and how it last failed. */
export class Task {
  error = $state.raw<AppError | null>(null);
  #running = $state(0);

  get busy(): boolean {
    return this.#running > 0;
  }

  /** Resolves to whether the work succeeded. */
  async run(work: () => Promise<unknown>): Promise<boolean> {
    this.#running += 1;
    try {
      await work();
      this.error = null;
      return true;
    } catch (thrown) {
      this.error = asAppError(thrown);
      return false;
    } finally {
      this.#running -= 1;
    }
  }
}

/** Tauri itself rejects with a string, and the browser with an `Error`. */
function asAppError(thrown: unknown): AppError {
  if (thrown instanceof Object && "next" in thrown) return thrown as AppError;
  const message = thrown instanceof Error ? thrown.message : String(thrown);
  return { code: "failed", message, next: "Try again." };
}
