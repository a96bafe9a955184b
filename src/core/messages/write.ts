import type { Marker } from "../cache/marker.ts";
import { withoutMarkers } from "./blocks.ts";
import { addMember, asTextBlock, type Edit, replace } from "./edits.ts";
import type { BodyRequest } from "./read.ts";

/** The caller's bytes, with the planner's markers in place of the caller's, and a fallback's model. */
export function writeBody(request: BodyRequest, markers: Marker[]): Uint8Array[] {
  return request.body.pieces([
    ...modelEdits(request),
    ...(request.keptMarkers ? [] : markerEdits(request, markers)),
  ]);
}

/** The fields that the provider takes when it counts tokens. It refuses the others. */
const COUNTED = new Set([
  "messages",
  "system",
  "tools",
  "tool_choice",
  "thinking",
  "output_config",
  "output_format",
  "context_management",
  "resumption",
]);

/** The request as `count_tokens` takes it. */
export function writeBodyToCount({ body, model }: BodyRequest): Uint8Array[] {
  const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
  const members = (body.root.members ?? []).filter(({ key }) => COUNTED.has(key));
  return [
    encode(`{"model":${JSON.stringify(model.id)}`),
    ...members.flatMap(({ start, value }) => [encode(","), body.bytes.subarray(start, value.end)]),
    encode("}"),
  ];
}

function modelEdits({ body, model }: BodyRequest): Edit[] {
  const span = body.get("model");
  return span && body.text("model") !== model.id ? [replace(span, JSON.stringify(model.id))] : [];
}

function markerEdits({ body, blocks }: BodyRequest, markers: Marker[]): Edit[] {
  const added = markers.flatMap(({ block, ttl }) => {
    const span = blocks[block]?.span;
    // Five minutes is the default, and is spelt as callers spell it.
    const marker = ttl === "1h" ? '{"type":"ephemeral","ttl":"1h"}' : '{"type":"ephemeral"}';
    if (!span) return [];
    return span.members
      ? addMember(span, "cache_control", marker)
      : asTextBlock(span, { within: `,"cache_control":${marker}` });
  });
  return [...[{ marked: [body.root] }, ...blocks].flatMap(withoutMarkers), ...added];
}
