import { invalidField, PreambleError } from "../errors.ts";
import { sha256 } from "../lib/hash.ts";
import { memberOf } from "./body.ts";
import { decodeString, isString, type Span, scanJson } from "./json-spans.ts";

/** One request of a Message Batch. */
export interface BatchItem {
  customId: string;
  /** A Messages API body. */
  params: Uint8Array;
}

export const BATCH_PRICE_FACTOR = 0.5;
export const MAX_BATCH_ITEMS = 10_000;

export const CUSTOM_ID = /^[\w-]{1,64}$/;
/** A run's id has six digits of time after its prefix, and then ten of its own. */
const OWN_DIGITS = 10;

/** The requests of a body that creates a batch, as views of its bytes. */
export function readBatch(bytes: Uint8Array): BatchItem[] {
  const root = scanJson(bytes, new Set(["params"]));
  const [requests] = onlyMembers(root, "", ["requests"]);
  if (!requests?.items?.length) throw invalidField("/requests", "Expected a list of one or more requests.");
  if (requests.items.length > MAX_BATCH_ITEMS) {
    const message = `The batch is over the limit of ${MAX_BATCH_ITEMS} requests. Split it.`;
    throw new PreambleError("invalid_request", message, { status: 413 });
  }
  const seen = new Set<string>();
  return requests.items.map((request, index) => {
    const path = `/requests/${index}`;
    const [id, params] = onlyMembers(request, path, ["custom_id", "params"]);
    const customId = id && isString(bytes, id) ? decodeString(bytes, id) : "";
    if (!CUSTOM_ID.test(customId))
      throw invalidField(`${path}/custom_id`, "Expected 1 to 64 letters, digits, _ or -.");
    if (seen.has(customId))
      throw invalidField(`${path}/custom_id`, `Two requests have the id "${customId}". Give each its own.`);
    if (!params) throw invalidField(`${path}/params`, "Expected the body of a message.");
    seen.add(customId);
    return { customId, params: bytes.subarray(params.start, params.end) };
  });
}

/** A field that Preamble does not know could carry a request past its guards, so it is refused. */
function onlyMembers(object: Span, path: string, keys: string[]): (Span | undefined)[] {
  if (!object.members?.every(({ key }) => keys.includes(key)))
    throw invalidField(path, `Expected an object with ${keys.join(" and ")}, and nothing else.`);
  return keys.map((key) => memberOf(object, key)?.value);
}

export function writeBatch(items: BatchItem[]): Uint8Array[] {
  const encoder = new TextEncoder();
  const requests = items.flatMap(({ customId, params }, index) => [
    encoder.encode(`${index === 0 ? '{"requests":[' : "},"}{"custom_id":"${customId}","params":`),
    params,
  ]);
  return [...requests, encoder.encode("}]}")];
}

/** The id of an item's run. It follows from the item's result, so `customId`, which may name a person, is never stored. */
export async function itemRunId(batchRunId: string, customId: string): Promise<string> {
  const hash = BigInt(`0x${await sha256(`${batchRunId} ${customId}`)}`);
  return batchRunId.slice(0, -OWN_DIGITS) + hash.toString(36).slice(-OWN_DIGITS);
}
