import { expect, test } from "vitest";
import { addsHidden, rowsOf, segmentsOf, startingOpen } from "../src/evidence/diff";
import { reveal } from "../src/text/hidden";

const file = (lines, path = "a.ts") => ({ path, hunks: [{ old_start: 7, new_start: 9, lines }] });

test("each side counts only its own lines", () => {
  const rows = rowsOf(file([" a", "-b", "+c", "+d", "\\ No newline at end of file", " e"]));
  expect(rows[0].text).toBe("@@ -7,3 +9,4 @@");
  expect(rows.slice(1).map((row) => [row.kind, row.oldNumber, row.newNumber])).toEqual([
    ["context", 7, 9],
    ["removed", 8, undefined],
    ["added", undefined, 10],
    ["added", undefined, 11],
    ["remark", undefined, undefined],
    ["context", 9, 12],
  ]);
});

test("only the words that changed are marked", () => {
  const [, removed, added] = rowsOf(file(["-const limit = 5;", "+const limit = 50;"]));
  const marked = (row) => segmentsOf(row).flatMap((it) => (it.changed ? it.text : []));
  expect([marked(removed), marked(added)]).toEqual([["5"], ["50"]]);
});

test("marking never adds or drops a character", () => {
  const texts = ["", " ", "a b", "a  b", "b a", "\ta\r", "é 😀 b", "a ".repeat(300)];
  for (const before of texts) {
    for (const after of texts) {
      const [, ...rows] = rowsOf(file([`-${before}`, `+${after}`]));
      const shown = rows.map((row) => segmentsOf(row).reduce((all, it) => all + it.text, ""));
      expect(shown).toEqual([before, after]);
    }
  }
});

test("files start open until they add up to 400 lines, and the first always does", () => {
  const sized = (...sizes) => startingOpen(sizes.map((size) => file(Array(size).fill("+x"))));
  expect(sized(300, 100, 1)).toEqual([true, true, false]);
  expect(sized(5000, 1)).toEqual([true, false]);
});

test("a hidden character is flagged where it is added, and named where it stands", () => {
  expect(addsHidden(file(["+admin\u202e"]))).toBe(true);
  expect(addsHidden(file(["+x"], "a\u200b.ts"))).toBe(true);
  expect(addsHidden(file(["-admin\u202e", "+\tadmin \r"]))).toBe(false);
  expect(reveal("a\u202eb\r")).toEqual([
    { text: "a", hidden: false },
    { text: "U+202E", hidden: true },
    { text: "b", hidden: false },
    { text: "CR", hidden: true },
  ]);
});
