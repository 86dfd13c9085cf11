import { expect, test } from "vitest";
import { Listing, PAGE_SIZE } from "../src/history/listing.svelte";
import { ROW_HEIGHT, drawnRows, rowAfter, topShowing } from "../src/history/viewport";

/** A listing of plans numbered from `store.newest` down to 1. */
function listingOf(store) {
  return new Listing(async ({ cursor, limit, search }) => {
    const first = cursor ?? store.newest;
    const ids = Array.from({ length: Math.min(first, limit) }, (_, index) => first - index);
    if (search) return { plans: [{ id: search }], next: null };
    return { plans: ids.map((id) => ({ id })), next: first > limit ? first - limit : null };
  });
}

test("a new plan joins the pages already read, with none lost or doubled", async () => {
  const store = { newest: 2 * PAGE_SIZE + 10 };
  const listing = listingOf(store);
  await listing.refresh();
  await listing.extend();
  store.newest += 3;
  await listing.refresh();
  expect(listing.plans).toHaveLength(2 * PAGE_SIZE + 3);
  await listing.extend();
  expect(listing.complete).toBe(true);
  const all = Array.from({ length: store.newest }, (_, index) => store.newest - index);
  expect(listing.plans.map(({ id }) => id)).toEqual(all);
});

test("a new search drops the old pages and goes to the top", async () => {
  const listing = listingOf({ newest: 3 * PAGE_SIZE });
  await listing.refresh();
  await listing.extend();
  listing.scrollTop = 9000;
  listing.filters.search = " zeppelin ";
  await listing.refresh();
  expect([listing.plans, listing.scrollTop]).toEqual([[{ id: "zeppelin" }], 0]);
});

test("of 100,000 rows, those in view and a few more are drawn", () => {
  const [height, total] = [700, 100_000];
  for (const row of [0, 1, 50_000, total - 1]) {
    const [start, end] = drawnRows(topShowing(row, 12_345, height), height, total);
    expect(start <= row && row < end && end <= total).toBe(true);
    expect(end - start).toBeLessThan(height / ROW_HEIGHT + 20);
  }
});

test("keys stop at the ends of the list", () => {
  const after = (key, row) => rowAfter(key, row, 10 * ROW_HEIGHT, 25);
  expect([after("ArrowUp", 0), after("PageDown", 3), after("PageDown", 20)]).toEqual([0, 13, 24]);
  expect([after("Home", 9), after("End", 9), after("x", 9)]).toEqual([0, 24, undefined]);
});
