/** The height of a `PlanRow` with its rule. */
export const ROW_HEIGHT = 57;
/** Rows drawn beyond each edge, so that quick scrolling shows no gap. */
const SPARE_ROWS = 8;

/** The rows to draw: from `start` up to, and without, `end`. */
export function drawnRows(top: number, height: number, total: number): [number, number] {
  const end = Math.min(Math.ceil((top + height) / ROW_HEIGHT) + SPARE_ROWS, total);
  return [Math.min(Math.max(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, 0), end), end];
}

/** The row that a key selects, if it is one that moves. */
export function rowAfter(
  key: string,
  row: number,
  height: number,
  total: number,
): number | undefined {
  const page = Math.floor(height / ROW_HEIGHT);
  const moves: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -total,
    End: total,
  };
  const move = moves[key];
  return move === undefined ? undefined : Math.max(Math.min(row + move, total - 1), 0);
}

/** The nearest scroll position at which the whole row shows. */
export function topShowing(row: number, top: number, height: number): number {
  return Math.min(Math.max(top, (row + 1) * ROW_HEIGHT - height), row * ROW_HEIGHT);
}
