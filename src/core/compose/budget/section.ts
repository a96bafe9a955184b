import type { Model } from "../../models/catalog.ts";
import { estimateTokens, prefixEstimator } from "../../models/tokens/estimate.ts";
import { findCut } from "../../models/tokens/truncate.ts";
import { hasForgedTag, neutraliseTags } from "../trust/neutralise.ts";
import { tagsFor } from "../trust/wrap.ts";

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
  untrusted?: { id: string; title?: string };
}

export interface CountedSection {
  name: string;
  tokens: number;
  priority?: number;
  /** Shrinks the section to at most `room` and returns its new count. Without it, the section stays whole. */
  trimTo?: (room: number) => number;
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

/** A section that has been read once, and can now be made into a part of any size. */
export interface Measured {
  /** Of the whole section. */
  tokens: number;
  trimmable: boolean;
  whole(): Part;
  /** The least room in which the trimmed section is worth sending. */
  least(): number;
  /** For a room that is less than `tokens`. The part has no tokens if the section had to be dropped. */
  within(room: number): Part;
}

/** A cut falls between characters, so it can land a few tokens short of its room. */
const CUT_SLACK = 5;

const textless = (name: string, tokens: number): Part => ({ name, text: "", kept: "", tokens });

function measureCounted({ name, tokens, trimTo }: CountedSection): Measured {
  return {
    tokens,
    trimmable: trimTo !== undefined,
    whole: () => textless(name, tokens),
    least: () => 0,
    within: (room) => textless(name, trimTo?.(room) ?? 0),
  };
}

function measureText(section: TextSection, limit: number, model: string | Model | undefined): Measured {
  const { name, text, untrusted, trimmable = true, minTokens } = section;
  const [opening, closing] = untrusted ? tagsFor(untrusted.id, untrusted.title) : ["", ""];
  const tokensOf = prefixEstimator(text, model, [opening, closing]);
  const forged = untrusted !== undefined && hasForgedTag(text);

  // Trim before wrapping: a cut must never take the closing tag with it.
  const partOf = (length: number): Part => {
    const kept = text.slice(0, length);
    if (!forged) return { name, text: opening + kept + closing, kept, tokens: tokensOf(length) };
    const safe = opening + neutraliseTags(kept) + closing;
    return { name, text: safe, kept, tokens: estimateTokens(safe, model) };
  };

  const within = (room: number): Part => {
    const enough = (length: number): boolean => tokensOf(length) >= (minTokens ?? 0);
    for (let allowed = room, boldness = 1; allowed > 0; boldness *= 2) {
      const part = partOf(findCut(text, (length) => tokensOf(length) <= allowed, enough));
      if (!part.kept || part.tokens < (minTokens ?? 0)) break;
      if (part.tokens <= room) return part;
      // The notices that replace forged tags took more room than the tags.
      allowed = Math.floor(allowed * (room / part.tokens) ** boldness);
    }
    return textless(name, 0);
  };

  const plainTokens = tokensOf(text.length);
  return {
    // Notices can double a text, so they are not written into one that could never be sent whole.
    tokens: forged && plainTokens <= limit ? partOf(text.length).tokens : plainTokens,
    trimmable,
    whole: () => partOf(text.length),
    least: () => (minTokens === undefined ? 2 * tokensOf(0) : Math.max(tokensOf(0), minTokens + CUT_SLACK)),
    within,
  };
}

export function measureSection(section: Section, limit: number, model: string | Model | undefined): Measured {
  return "text" in section ? measureText(section, limit, model) : measureCounted(section);
}
