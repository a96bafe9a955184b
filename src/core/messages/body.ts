import { invalidField, PreambleError } from "../errors.ts";
import { applyEdits, type Edit, joinPieces } from "./edits.ts";
import { decode, decodeString, isString, type Member, type Span, scanJson } from "./json-spans.ts";

/** These hold the caller's own data, where a key such as `cache_control` or `file_id` means nothing to the provider. */
const OPAQUE_KEYS = new Set(["input", "input_schema", "input_examples", "schema", "preamble"]);

/** A Messages API body, read as far as its structure. It is never parsed whole, and never written out again. */
export class MessagesBody {
  bytes: Uint8Array;
  root: Span;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.root = scanJson(bytes, OPAQUE_KEYS);
    if (!this.root.members) throw new PreambleError("invalid_request", "The body must be a JSON object.");
  }

  /** A member's value, unless it is missing or null. */
  get(key: string, object: Span | undefined = this.root): Span | undefined {
    const value = memberOf(object, key)?.value;
    return value && !this.isNull(value) ? value : undefined;
  }

  /** The text of a member that is a string. */
  text(key: string, object: Span = this.root): string | undefined {
    const span = this.get(key, object);
    return span && isString(this.bytes, span) ? decodeString(this.bytes, span) : undefined;
  }

  value(key: string, object: Span = this.root): unknown {
    const span = this.get(key, object);
    return span && decode(this.bytes, span);
  }

  isNull({ start, end }: Span): boolean {
    return end - start === "null".length && this.bytes[start] === "n".charCodeAt(0);
  }

  /** The body to send, in pieces that share its bytes. */
  pieces(edits: Edit[]): Uint8Array[] {
    return applyEdits(this.bytes, { start: 0, end: this.bytes.length }, edits);
  }

  /** In place, so that nobody holds the old bytes and spans while the model writes. Earlier spans are then void. */
  edit(edits: Edit[]): void {
    if (edits.length === 0) return;
    this.bytes = joinPieces(this.pieces(edits));
    // The old spans can be as large as the bytes, so they go before the new ones are made.
    this.root = { start: 0, end: 0 };
    this.root = scanJson(this.bytes, OPAQUE_KEYS);
  }
}

/** Parsers differ on which of two equal keys wins, so Preamble and the provider could read different requests. */
export function memberOf(object: Span | undefined, key: string): Member | undefined {
  const found = object?.members?.find((member) => member.key === key);
  if (found === object?.members?.findLast((member) => member.key === key)) return found;
  throw invalidField("", `An object in the body has the key "${key}" twice. Send it once.`);
}

/** The path to each member, at any depth, that `matches` accepts. */
export function* findMembers(
  span: Span,
  matches: (member: Member) => boolean,
): Generator<(string | number)[]> {
  for (const member of span.members ?? []) {
    if (matches(member)) yield [member.key];
    if (hasChildren(member.value))
      for (const path of findMembers(member.value, matches)) yield [member.key, ...path];
  }
  for (const [index, item] of span.items?.entries() ?? []) {
    if (hasChildren(item)) for (const path of findMembers(item, matches)) yield [index, ...path];
  }
}

function hasChildren({ members, items }: Span): boolean {
  return members !== undefined || items !== undefined;
}
