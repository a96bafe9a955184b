import { invalidField } from "../errors.ts";
import { type MessagesBody, memberOf } from "./body.ts";
import { asTextBlock, type Edit, insert, replace } from "./edits.ts";
import { isString, type Span } from "./json-spans.ts";

/** Longer text is not decoded to see whether it is blank, which would take four times its size in memory. */
const LONGEST_BLANK = 100_000;

/** Sets a member that an object lacks, or has as null. It goes first, since only the first place is sure to stay. */
export function fillIn(object: Span, key: string, value: unknown): Edit {
  const json = JSON.stringify(value);
  const member = memberOf(object, key);
  return member ? replace(member.value, json) : insert(object.start + 1, `"${key}":${json},`);
}

/** Puts entries ahead of the caller's own `tools`, `system` or `messages`. */
export function prepend(body: MessagesBody, key: string, entries: object[]): Edit[] {
  if (entries.length === 0) return [];
  const own = body.get(key);
  if (!own) return [fillIn(body.root, key, entries)];
  const json = JSON.stringify(entries);
  const ahead = json.slice(1, -1);
  if (own.items) return [insert(own.start + 1, own.items.length > 0 ? `${ahead},` : ahead)];
  if (key !== "system" || !isString(body.bytes, own)) throw invalidField(`/${key}`, "Expected a list.");
  // The provider takes a blank string for no system text, and refuses a blank block.
  const isBlank = own.end - own.start <= LONGEST_BLANK && !body.text(key)?.trim();
  return isBlank ? [replace(own, json)] : asTextBlock(own, { ahead: `${ahead},` });
}
