import { invalidField } from "../errors.ts";
import { Unread } from "../spend/cost-factors.ts";
import type { MessagesBody } from "./body.ts";
import { decode, type Span } from "./json-spans.ts";

/** Longer than any name, however it is escaped. */
const LONGEST_READ = 2000;
const OPENERS = new TextEncoder().encode('"{[');

/** The body as plain values, for a spend limit. Long texts and the caller's own data stay unread, so nothing large is copied. */
export function outlineOf({ bytes, root }: MessagesBody): object {
  function read(span: Span): unknown {
    if (span.members) return readObject(span);
    if (span.items) return span.items.map(read);
    const size = span.end - span.start;
    return size > LONGEST_READ && OPENERS.includes(bytes[span.start] ?? 0)
      ? new Unread(size)
      : decode(bytes, span);
  }

  function readObject({ members = [] }: Span): object {
    const object = Object.fromEntries(members.map(({ key, value }) => [key, read(value)]));
    // The provider might read the one that was not priced.
    if (Object.keys(object).length < members.length)
      throw invalidField("", "An object in the body has the same key twice. Send it once.");
    return object;
  }
  return readObject(root);
}
