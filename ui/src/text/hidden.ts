/** What shows nothing, reorders its neighbours or passes for a space. Space and tab are plain. */
const HIDDEN = /((?![ \t])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

export interface Piece {
  text: string;
  /** Whether `text` names a hidden character that stood here. */
  hidden: boolean;
}

export function hasHidden(text: string): boolean {
  return HIDDEN.test(text);
}

/** One line of text, with each hidden character replaced by its name. */
export function reveal(text: string): Piece[] {
  return text
    .split(HIDDEN)
    .map((part, index) => ({ text: index % 2 ? name(part) : part, hidden: index % 2 === 1 }))
    .filter((piece) => piece.text !== "");
}

function name(character: string): string {
  if (character === "\r") return "CR";
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
