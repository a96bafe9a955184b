import type { Span } from "./json-spans.ts";

/** Replaces the bytes from `start` to `end` with `text`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const encoder = new TextEncoder();

export function insert(at: number, text: string): Edit {
  return { start: at, end: at, text };
}

export function replace({ start, end }: Span, text: string): Edit {
  return { start, end, text };
}

/** Adds a member after the others. The object must keep at least one of those. */
export function addMember(object: Span, key: string, json: string): Edit {
  return insert(object.end - 1, `,"${key}":${json}`);
}

/** Takes out a member with one of the commas beside it, which leaves the bytes of an object that never had it. */
export function removeMember({ members = [] }: Span, key: string): Edit[] {
  const index = members.findIndex((member) => member.key === key);
  const [before, member, after] = [members[index - 1], members[index], members[index + 1]];
  if (!member) return [];
  if (before) return [{ start: before.value.end, end: member.value.end, text: "" }];
  return [{ start: member.start, end: after?.start ?? member.value.end, text: "" }];
}

/** A string stands for a list of one text block. This spells the list out, with JSON text ahead of the block or in it. */
export function asTextBlock(
  text: Span,
  { ahead = "", within = "" }: { ahead?: string; within?: string },
): Edit[] {
  return [insert(text.start, `[${ahead}{"type":"text","text":`), insert(text.end, `${within}}]`)];
}

/** The edited span, as views of the bytes that stay and the new text between them. Nothing is copied. */
export function applyEdits(
  bytes: Uint8Array,
  span: Pick<Span, "start" | "end">,
  edits: Edit[],
): Uint8Array[] {
  const pieces: Uint8Array[] = [];
  let at = span.start;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(bytes.subarray(at, start));
    if (text) pieces.push(encoder.encode(text));
    at = end;
  }
  return [...pieces, bytes.subarray(at, span.end)];
}

export function joinPieces(pieces: Uint8Array[]): Uint8Array {
  if (pieces.length === 1 && pieces[0]) return pieces[0];
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
