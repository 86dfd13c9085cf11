import { diffWordsWithSpace } from "diff";
import type { FileDiff } from "../bindings/FileDiff";
import type { Hunk } from "../bindings/Hunk";
import { hasHidden } from "../text/hidden";

/** Files start open until they add up to this many lines. */
const OPEN_LINES = 400;
/** Longer lines are not compared word by word. */
const COMPARED_LENGTH = 500;
/** With more edits than this, a line is a different line and marks would be noise. */
const MAX_WORD_EDITS = 16;

export interface Row {
  kind: "hunk" | "context" | "added" | "removed" | "remark";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The line that this one replaces, or is replaced by. */
  counterpart?: string;
}

export interface Segment {
  text: string;
  changed: boolean;
}

export function rowsOf(file: FileDiff): Row[] {
  return file.hunks.flatMap((hunk) => paired(numbered(hunk)));
}

/** A row's text, split where it differs from its counterpart. */
export function segmentsOf({ kind, text, counterpart }: Row): Segment[] {
  const whole = [{ text, changed: false }];
  if (counterpart === undefined || Math.max(text.length, counterpart.length) > COMPARED_LENGTH) {
    return whole;
  }
  const [before, after] = kind === "added" ? [counterpart, text] : [text, counterpart];
  const changes = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  if (!changes?.some((change) => !change.added && !change.removed && change.value.trim())) {
    return whole;
  }
  return changes
    .filter((change) => !(kind === "added" ? change.removed : change.added))
    .map((change) => ({ text: change.value, changed: change.added || change.removed }));
}

/** For each file, whether it starts open. */
export function startingOpen(files: FileDiff[]): boolean[] {
  let room = OPEN_LINES;
  return files.map((file, index) => {
    room -= file.hunks.reduce((lines, hunk) => lines + hunk.lines.length, 0);
    return room >= 0 || index === 0;
  });
}

/** Whether the file's name or an added line holds a hidden character, line endings aside. */
export function addsHidden(file: FileDiff): boolean {
  const adds = (line: string) => line.startsWith("+") && hasHidden(line.replace(/\r$/, ""));
  return hasHidden(file.path) || file.hunks.some((hunk) => hunk.lines.some(adds));
}

function numbered(hunk: Hunk): Row[] {
  let [oldNumber, newNumber] = [hunk.old_start, hunk.new_start];
  const rows = hunk.lines.map((line): Row => {
    const text = line.slice(1);
    if (line.startsWith("+")) return { kind: "added", text, newNumber: newNumber++ };
    if (line.startsWith("-")) return { kind: "removed", text, oldNumber: oldNumber++ };
    if (line.startsWith("\\")) return { kind: "remark", text: text.trim() };
    return { kind: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ };
  });
  const before = `${hunk.old_start},${oldNumber - hunk.old_start}`;
  const after = `${hunk.new_start},${newNumber - hunk.new_start}`;
  return [{ kind: "hunk", text: `@@ -${before} +${after} @@` }, ...rows];
}

/** Pairs each run of removed lines, in order, with the added lines that follow it. */
function paired(rows: Row[]): Row[] {
  let removed: Row[] = [];
  let taken = 0;
  for (const row of rows) {
    if (row.kind === "context" || (row.kind === "removed" && taken > 0)) [removed, taken] = [[], 0];
    if (row.kind === "removed") removed.push(row);
    const replaced = row.kind === "added" ? removed[taken++] : undefined;
    if (replaced) [row.counterpart, replaced.counterpart] = [replaced.text, row.text];
  }
  return rows;
}
