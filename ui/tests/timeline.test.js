import { expect, test } from "vitest";
import { runsOf } from "../src/plan/timeline";

test("reads and repeats of one refusal fold, and writes never do", () => {
  const read = (path) => ({ kind: "read", actor: "agent", path });
  const refused = (path) => ({ kind: "refused", actor: "agent", path });
  const write = { kind: "write", actor: "agent", path: "/a" };
  const entries = [
    read("/a"),
    read("/b"),
    refused("/a"),
    refused("/a"),
    refused("/b"),
    write,
    write,
  ];
  const runs = runsOf(entries.map((entry, index) => ({ ...entry, seq: index + 1 })));
  const numbers = runs.map((run) => run.records.map(({ seq }) => seq));
  expect(numbers).toEqual([[7], [6], [5], [3, 4], [1, 2]]);
});
