import { xxHash32 } from "js-xxhash";
import { LRUCache } from "lru-cache";
import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Measure } from "../request/measure.ts";
import { type BodyBlock, innerBlocks, isDeferred, textSpanOf, withoutMarkers } from "./blocks.ts";
import type { MessagesBody } from "./body.ts";
import { applyEdits, joinPieces } from "./edits.ts";
import { type Span, sourceOf } from "./json-spans.ts";

// Media is not decoded. These sizes only rank the places for a marker: the bill comes from the provider's counts.
const IMAGE_TOKENS = 1600;
const PDF_PAGE = { tokens: 3600, base64Bytes: 60_000 };
/** Hidden thinking and search results come back encrypted, at about this many bytes for a token. */
const ENCRYPTED_BYTES_A_TOKEN = 5;

/** A conversation comes back whole on every turn, so each block is estimated once and then known by its digest. */
const estimates = new LRUCache<string, number>({ max: 50_000 });

/** The digest is the same with or without a marker, and whether text is sent as a string or as a block. */
export function measureBlock(body: MessagesBody, block: BodyBlock, model: Model): Measure {
  const digest = digestOfBlock(body, block);
  const key = model.tokenizer + digest;
  let tokens = estimates.get(key);
  if (tokens === undefined) {
    tokens = isDeferred(body, block) ? 0 : tokensIn(body, block.span, model);
    estimates.set(key, tokens);
  }
  return { digest, tokens };
}

/**
 * A quick hash, and then the length. `crypto.subtle` costs more to call than most blocks take to hash, and a
 * collision could only misplace a marker.
 */
export function digestOfBlock(body: MessagesBody, block: BodyBlock): string {
  const text = textSpanOf(body, block);
  const pieces = applyEdits(body.bytes, text ?? block.span, text ? [] : withoutMarkers(block));
  const bytes = joinPieces(pieces);
  return [xxHash32(bytes), bytes.length].map((half) => half.toString(16).padStart(8, "0")).join("");
}

function tokensIn(body: MessagesBody, block: Span, model: Model): number {
  if (!block.members) return estimateTokens(JSON.parse(sourceOf(body.bytes, block)), model);
  const inner = innerBlocks(body, block);
  if (inner.length > 0) return inner.reduce((sum, span) => sum + tokensIn(body, span, model), 0);

  const type = body.text("type", block);
  const source = body.get("source", block);
  const size = block.end - block.start;
  if (type === "image") return IMAGE_TOKENS;
  if (type === "document" && source && body.text("type", source) !== "text")
    return PDF_PAGE.tokens * Math.ceil(size / PDF_PAGE.base64Bytes);
  if (type?.endsWith("thinking") || body.get("encrypted_content", block))
    return Math.ceil(size / ENCRYPTED_BYTES_A_TOKEN);
  const text =
    body.text("text", block) ?? body.text("content", block) ?? (source && body.text("data", source));
  return estimateTokens(text ?? sourceOf(body.bytes, block), model);
}
