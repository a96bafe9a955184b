import type { PromptMessage } from "./definition.ts";

const MARKER = /^\s*<!--\s*(user|assistant)\s*-->\s*$/i;
/** With other text on its line, with a word more, or with the dashes of a word processor. */
const NEAR_MARKER = /<!?[-–—]{1,4}\s{0,9}user(\s(message|prompt|turn))?[\s:]{0,9}[-–—]{1,4}>/i;
/** The same for either role, alone on its line. */
const NEAR_TURN_MARKER =
  /^\s*<!?[-–—]{1,4}\s{0,9}(user|assistant)(\s(message|prompt|turn))?[\s:]{0,9}[-–—]{1,4}>\s*$/i;

/** `marker` and `start` are the indexes of the line that opens it and of its first line of text. */
type Section = PromptMessage & { marker: number; start: number };

/** Cuts the lines after a prompt file's front matter, which start at index `from`, into its texts. */
export function readBody(
  lines: string[],
  from: number,
  refuse: (line: number, problem: string) => never,
): { system?: Section; turns: Section[]; template?: Section } {
  const findLine = (matches: (line: string) => boolean): number =>
    lines.findIndex((line, index) => index >= from && matches(line));
  const [system, ...turns] = sectionsOf(lines, from);
  const nearMiss = turns.length === 0 ? findLine((line) => NEAR_MARKER.test(line)) : -1;
  if (nearMiss >= 0) {
    refuse(
      nearMiss + 1,
      "Write <!-- user --> exactly, on a line of its own. As it stands, the user's message would be system text.",
    );
  }
  const misspelt =
    turns.length > 1 ? findLine((line) => NEAR_TURN_MARKER.test(line) && !MARKER.test(line)) : -1;
  if (misspelt >= 0) {
    refuse(
      misspelt + 1,
      "Write <!-- user --> or <!-- assistant --> exactly. As it stands, this line starts no turn, and would be sent as text.",
    );
  }
  const template = turns.pop();
  if (template?.role === "assistant") {
    refuse(
      template.marker + 1,
      "The file ends in an assistant turn, which leaves nothing to answer. Add a <!-- user --> section, which may be empty. To send this line as text, write {{ '<!-- assistant -->' }}.",
    );
  }
  const blank = turns.find(({ text }) => !text);
  if (blank) refuse(blank.marker + 1, "This turn is blank. Write some text, or remove the line.");
  return { system, turns, template };
}

/**
 * The body from line `from` on, cut at its markers. The first section has none, and is the system text.
 * That runs to the first user marker even past an assistant marker, which files of version 0.1 may hold as text.
 */
function sectionsOf(lines: string[], from: number): Section[] {
  const roleAt = (index: number): Section["role"] =>
    /assistant/i.test(lines[index] ?? "") ? "assistant" : "user";
  const found = [...lines.keys()].filter((index) => index >= from && MARKER.test(lines[index] ?? ""));
  const firstUser = found.find((index) => roleAt(index) === "user") ?? from;
  const markers = [from - 1, ...found.filter((index) => index >= firstUser)];
  return markers.map((marker, index) => {
    const body = lines.slice(marker + 1, markers[index + 1]);
    return {
      role: roleAt(marker),
      text: body.join("\n").trim(),
      marker,
      start: marker + 1 + body.findIndex((line) => /\S/.test(line)),
    };
  });
}

/** Whether a text reads back unchanged from the body. Any other goes in the front matter, escaped. */
export function survivesInBody(text = ""): boolean {
  return (
    !/[\r\0]/.test(text) &&
    !text.split("\n").some((line) => [MARKER, NEAR_MARKER, NEAR_TURN_MARKER].some((sign) => sign.test(line)))
  );
}
