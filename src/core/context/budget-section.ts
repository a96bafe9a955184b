import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "./tokens.ts";
import { cutToTokens, truncateToTokens } from "./truncate.ts";
import { untrustedDocument } from "./trust.ts";

export interface TextSection {
  name: string;
  text: string;
  /** Lower wins. 10 by default. */
  priority?: number;
  /** True by default. */
  trimmable?: boolean;
  /** Rather than cut the section to fewer tokens than this, tags included, leave it out. */
  minTokens?: number;
  /** Wraps the text as an untrusted document, after any trim. */
  untrusted?: { id: string };
}

export interface CountedSection {
  name: string;
  tokens: number;
  priority?: number;
  /** Shrinks the section to at most `room` and returns its new count. Without it, the section stays whole. */
  trimTo?(room: number): number;
}

export type Section = TextSection | CountedSection;

export interface Part {
  name: string;
  /** What to send: trimmed, then wrapped if untrusted. Empty if the section was dropped. */
  text: string;
  /** The prefix of the section's own text that survived. */
  kept: string;
  tokens: number;
}

type ModelChoice = string | Model | undefined;

const textless = (name: string, tokens: number): Part => ({ name, text: "", kept: "", tokens });

function partOf({ name, untrusted }: TextSection, kept: string, model: ModelChoice): Part {
  const text = untrusted ? untrustedDocument(kept, untrusted) : kept;
  return { name, text, kept, tokens: estimateTokens(text, model) };
}

export function canShrink(section: Section): boolean {
  return "text" in section ? section.trimmable !== false : section.trimTo !== undefined;
}

export function wholePart(section: Section, model: ModelChoice): Part {
  return "text" in section ? partOf(section, section.text, model) : textless(section.name, section.tokens);
}

/** The least room in which a trimmed section is worth sending. By default, as much text as tags. */
export function leastRoom(section: Section, model: ModelChoice): number {
  if (!("text" in section)) return 0;
  const tags = partOf(section, "", model).tokens;
  return section.minTokens === undefined ? 2 * tags : Math.max(tags, section.minTokens + CUT_SLACK);
}

/** A cut falls between characters, so it can land a few tokens short of the room that it was given. */
const CUT_SLACK = 4;

function cutToFit(section: TextSection, room: number, model: ModelChoice, cut: typeof cutToTokens): Part {
  let allowed = room - partOf(section, "", model).tokens;
  for (let boldness = 1; allowed > 0; boldness *= 2) {
    // Trim before wrapping: a cut must never take the closing tag with it.
    const part = partOf(section, cut(section.text, allowed, model), model);
    if (!part.kept) break;
    if (part.tokens <= room) return part;
    // The notice that replaces a forged tag is longer than the tag.
    allowed = Math.floor(allowed * (room / part.tokens) ** boldness);
  }
  return textless(section.name, 0);
}

/** The section within `room`, which is less than it needs. It has no tokens if it had to be dropped. */
export function shrunkPart(section: Section, room: number, model: ModelChoice): Part {
  if (!("text" in section)) return textless(section.name, section.trimTo?.(room) ?? 0);
  const { minTokens = 0 } = section;
  if (room >= minTokens) {
    for (const cut of [truncateToTokens, cutToTokens]) {
      const part = cutToFit(section, room, model, cut);
      if (part.tokens >= minTokens) return part;
    }
  }
  return textless(section.name, 0);
}
