import type { JsonObject } from "../lib/json.ts";
import {
  asVariableName,
  type CompiledText,
  excerpt,
  faultAt,
  headOf,
  MAX_RENDERED_LENGTH,
  type Piece,
  type Source,
  type Variable,
} from "./text.ts";

const NAME = /^[A-Za-z_]\w*$/;

/** A placeholder and the literal text up to the next one. */
interface Slot {
  name: string;
  untrusted: boolean;
  after: string;
}

/** The simple syntax: a placeholder runs from `{{` to the nearest `}}`, and holds one name. */
export function compileSimple(source: Source): CompiledText {
  const { text } = source;
  const placeholders = findPlaceholders(source);
  const first = placeholders[0];
  if (!first) return { variables: [], head: text, fixedRest: "", renderRest: () => [] };

  const variables = new Map<string, Variable>();
  const slots = placeholders.map(({ name, start, end }, index): Slot => {
    if (!variables.has(name)) variables.set(name, { name, offset: start, required: true });
    const after = text.slice(end, placeholders[index + 1]?.start);
    return { name, untrusted: source.untrusted.has(name), after };
  });
  const head = headOf(text.slice(0, first.start));
  const lead = text.slice(head.length, first.start);
  const fixedRest = lead + slots.map((slot) => slot.after).join("");
  return {
    variables: [...variables.values()],
    head,
    fixedRest,
    renderRest: (values) => fill(lead, slots, values),
  };
}

function findPlaceholders(source: Source): { name: string; start: number; end: number }[] {
  const { text } = source;
  const found = [];
  for (let start = text.indexOf("{{"); start >= 0; ) {
    const close = text.indexOf("}}", start + 2);
    if (close < 0) break;
    const name = text.slice(start + 2, close).trim();
    if (!NAME.test(name)) throw faultAt(source, start, notAVariable(name));
    found.push({ name, start, end: close + 2 });
    start = text.indexOf("{{", close + 2);
  }
  return found;
}

function notAVariable(inner: string): string {
  const jinja = /^\w+\s*[.[|]/.test(inner) ? ' For paths and filters, set syntax to "jinja".' : "";
  return (
    `{{${excerpt(inner)}}} is not a variable. A name has only ASCII letters, digits and underscores, and ` +
    `no digit first: write {{ ${asVariableName(inner)} }}.${jinja} To keep the braces as text, set syntax ` +
    'to "jinja" and put them between {% raw %} and {% endraw %}.'
  );
}

function fill(lead: string, slots: Slot[], values: JsonObject): Piece[] {
  const pieces: Piece[] = [];
  let text = lead;
  for (const { name, untrusted, after } of slots) {
    const value = String(values[name]);
    if (untrusted) {
      if (text) pieces.push(text);
      pieces.push({ untrusted: name, text: value });
      text = after;
    } else {
      text += value + after;
    }
    // Concatenation has copied nothing yet, and `render` refuses a result this long.
    if (text.length > MAX_RENDERED_LENGTH) break;
  }
  if (text) pieces.push(text);
  return pieces;
}
