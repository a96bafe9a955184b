import { PreambleError } from "../../core/errors.ts";
import { sha256 } from "../../core/lib/hash.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { SESSION } from "./sql.ts";

export interface Stores {
  DB: D1Database;
  KV: KVNamespace;
}

export interface BodyRef {
  id: string;
  hash: string;
  bytes: number;
}

export interface Body extends BodyRef {
  json: string;
}

export interface PartRow {
  body_id: string;
  text: string;
}

/** KV takes 25 MiB. */
const MAX_BODY_BYTES = 25_000_000;
/** Characters. At three bytes each, a part stays under D1's 2,000,000 for a row. */
const PART_LENGTH = 600_000;
const KEYS_A_READ = 100;
const BYTES_A_READ = 8_000_000;

export function keyOf(bodyId: string): string {
  return `sessions/${bodyId}`;
}

/** `bytesBeside` counts towards the limit too. */
export async function toBody(id: string, value: object, bytesBeside = 0): Promise<Body> {
  const json = JSON.stringify(value);
  const bytes = new Blob([json]).size;
  if (bytes + bytesBeside <= MAX_BODY_BYTES) return { id, json, bytes, hash: await sha256(json) };
  const message = `The turn takes ${bytes + bytesBeside} bytes as JSON, and the limit is ${MAX_BODY_BYTES}. Send less in one turn.`;
  throw new PreambleError("invalid_request", message, { status: 413 });
}

export function insertBody(
  db: D1Database,
  session: [accountId: string, id: string],
  seq: number,
  { id, json, hash, bytes }: Body,
  writtenAt: number,
): D1PreparedStatement[] {
  const insertPart = db.prepare("INSERT INTO body_parts (body_id, part, text) VALUES (?, ?, ?)");
  return [
    db
      .prepare(
        `INSERT INTO bodies (id, session, seq, hash, bytes, written_at) VALUES (?3, ${SESSION}, ?4, ?5, ?6, ?7)`,
      )
      .bind(...session, id, seq, hash, bytes, writtenAt),
    ...split(json).map((text, part) => insertPart.bind(id, part, text)),
  ];
}

function split(json: string): string[] {
  const parts: string[] = [];
  for (let start = 0, end = 0; start < json.length; start = end) {
    end = start + PART_LENGTH;
    // D1 would store each half of a surrogate pair as a replacement character.
    if ((json.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    parts.push(json.slice(start, end));
  }
  return parts;
}

/** The rows come in order of part. */
export function joinParts(rows: PartRow[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const { body_id: id, text } of rows) texts.set(id, (texts.get(id) ?? "") + text);
  return texts;
}

/** Reads the bodies whose text is still in D1. */
export async function readFromD1(db: D1Database, refs: BodyRef[]): Promise<Map<string, string>> {
  const { results } = await db
    .prepare(
      "SELECT body_id, text FROM body_parts WHERE body_id IN (SELECT value FROM json_each(?)) ORDER BY body_id, part",
    )
    .bind(JSON.stringify(refs.map((ref) => ref.id)))
    .all<PartRow>();
  return joinParts(results);
}

/** Splits the bodies into groups, each small enough for one bulk read of KV and for memory. */
export function inGroups<Ref extends BodyRef>(refs: Ref[], maxKeys = KEYS_A_READ): Ref[][] {
  const groups: Ref[][] = [];
  let bytes = 0;
  for (const ref of refs) {
    const group = groups.at(-1);
    bytes += ref.bytes;
    if (group && group.length < maxKeys && bytes <= BYTES_A_READ) group.push(ref);
    else {
      groups.push([ref]);
      bytes = ref.bytes;
    }
  }
  return groups;
}

/** Reads one group from KV, leaving out any body that is missing or has the wrong hash. */
export async function readFromKv(kv: KVNamespace, group: BodyRef[]): Promise<Map<string, string>> {
  const values = await kv.get(group.map(({ id }) => keyOf(id)));
  const texts = new Map<string, string>();
  for (const { id, hash } of group) {
    const json = values.get(keyOf(id));
    if (json && (await sha256(json)) === hash) texts.set(id, json);
  }
  return texts;
}

/** Bodies that have been read, by id. */
export class Bodies {
  readonly #values: ReadonlyMap<string, object>;

  constructor(values: ReadonlyMap<string, object>) {
    this.#values = values;
  }

  /** Takes each from `held`, else from `inD1`, else from KV. */
  static async load(
    kv: KVNamespace,
    refs: BodyRef[],
    inD1: Map<string, string>,
    held?: ReadonlyMap<string, object>,
  ): Promise<Bodies> {
    const swept = refs.filter(({ id }) => !held?.has(id) && !inD1.has(id));
    const read = await Promise.all(inGroups(swept).map((group) => readFromKv(kv, group)));
    const inKv = new Map(read.flatMap((texts) => [...texts]));
    const values = new Map<string, object>();
    for (const { id } of refs) {
      const json = inD1.get(id) ?? inKv.get(id);
      const value = held?.get(id) ?? (json && parseJson(json));
      if (value) values.set(id, value);
    }
    return new Bodies(values);
  }

  static async read(
    { DB, KV }: Stores,
    refs: BodyRef[],
    held?: ReadonlyMap<string, object>,
  ): Promise<Bodies> {
    const lacking = refs.filter(({ id }) => !held?.has(id));
    return Bodies.load(KV, refs, lacking.length > 0 ? await readFromD1(DB, lacking) : new Map(), held);
  }

  /** A body that the index lists and neither store returned is an error, never a shorter history. */
  get<Value extends object>(id: string): Value {
    const value = this.#values.get(id);
    if (value) return value as Value;
    throw new PreambleError("service_unavailable", "A turn of this session cannot be read yet. Try again.", {
      details: { retryAfterSeconds: 5 },
    });
  }
}
