import { LRUCache } from "lru-cache";
import type { Key } from "../contract/keys.ts";
import type { Reuse } from "../core/cache/reuse.ts";
import type { AgentSettings } from "../core/call.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { compilePrompt, type Prompt } from "../core/prompts/prompt.ts";
import type { AgentRow } from "./agents.ts";
import { type AccountRow, type CatalogQuery, type LookedUp, lookUp } from "./catalog-lookup.ts";
import { limitOf, toKey } from "./keys.ts";
import { sourceOf } from "./prompts/read.ts";
import type { ResolvedRow } from "./prompts/resolve.ts";
import { readReuse } from "./reuse.ts";
import type { KeyLimit } from "./spend/book.ts";

/** A revocation or a label move reaches every isolate within this time. */
export const FRESH_MS = 5000;
const REUSE_FRESH_MS = 60_000;
/** In characters, about an eighth of a Worker's memory once each text is also held compiled. */
const MAX_CACHED_LENGTH = 4_000_000;

export interface Caller {
  account: AccountRow;
  /** Undefined for the admin key. */
  key: Key | undefined;
  limit: KeyLimit | undefined;
}

/** What a `CatalogQuery` found, compiled. `versions` is the main version, then the canary if there is one. */
export interface CatalogMatch {
  agent: (AgentRow & { parsed: AgentSettings }) | undefined;
  versions: (ResolvedRow & { prompt: Prompt; ignored: string[] })[];
  reuse: Reuse;
}

export type CallerAndMatch = { caller: Caller; match?: CatalogMatch };
type Cached<T> = T & { revision: number; readAt: number };

/**
 * The isolate's copy of keys, agents and prompts. Each entry carries the account revision that it was
 * read at, and is used only while that is the newest revision seen and D1 confirmed it within `FRESH_MS`.
 */
export class CatalogCache {
  readonly #revisions = new LRUCache<string, Cached<object>>({ max: 10_000 });
  readonly #callers = new LRUCache<string, Cached<Caller>>({ max: 10_000 });
  readonly #matches = new LRUCache<string, Cached<CatalogMatch>>({
    max: 2000,
    maxSize: MAX_CACHED_LENGTH,
    sizeCalculation: sizeOf,
  });

  /** Whether this key has worked here before. */
  knows(keyHash: string | null): boolean {
    return keyHash === null || this.#callers.has(keyHash);
  }

  /** A lower revision never replaces a higher one, whichever answer arrives last. */
  observe(accountId: string, revision: number, readAt = 0): void {
    const known = this.#revisions.get(accountId);
    if (known && (known.revision > revision || (known.revision === revision && known.readAt > readAt)))
      return;
    this.#revisions.set(accountId, { revision, readAt });
  }

  /**
   * Answers from memory if it can, and otherwise with one D1 batch. `keyHash` is null for the admin key.
   * `minRevision` is a revision that the client has seen. Undefined means that the key is not valid.
   */
  async find(
    db: D1Database,
    keyHash: string | null,
    minRevision: number,
    query?: CatalogQuery,
  ): Promise<CallerAndMatch | undefined> {
    // Taken before the read, so that time spent waiting for D1 counts as age.
    const now = Date.now();
    const cached = this.#callers.get(keyHash ?? "admin");
    const cachedMatch = cached && query && this.#cachedMatch(cached, query);
    if (cached && this.#isWarm(cached, minRevision, now)) {
      if (!query) return { caller: cached };
      if (cachedMatch?.revision === cached.revision && now - cachedMatch.readAt < REUSE_FRESH_MS) {
        return { caller: cached, match: cachedMatch };
      }
    }

    const rows = await lookUp(db, keyHash, query, cachedMatch?.revision ?? null);
    if (!rows.account) {
      this.#callers.delete(keyHash ?? "admin");
      return undefined;
    }
    const stamp = { revision: rows.account.revision, readAt: now };
    const caller = {
      account: rows.account,
      key: rows.key && toKey(rows.key),
      limit: rows.key && limitOf(rows.key),
      ...stamp,
    };
    this.observe(caller.account.id, stamp.revision, now);
    this.#callers.set(keyHash ?? "admin", caller);
    if (!query) return { caller };

    const parts = cachedMatch?.revision === stamp.revision ? cachedMatch : await compile(rows);
    const reuse = readReuse(rows.reuse, parts.versions[0]?.id ?? null);
    const match = { agent: parts.agent, versions: parts.versions, reuse, ...stamp };
    const isWhole = match.agent && (query.promptRef === undefined || match.versions.length > 0);
    const user = match.versions[0]?.user_id ? (query.userId ?? "") : null;
    if (isWhole) this.#matches.set(matchKey(caller.account.id, query, user), match);
    return { caller, match };
  }

  /** One copy of an account's prompt serves every user, since its name wins for all of them. */
  #cachedMatch({ account, revision }: Cached<Caller>, query: CatalogQuery): Cached<CatalogMatch> | undefined {
    const shared = this.#matches.get(matchKey(account.id, query, null));
    if (shared?.revision === revision) return shared;
    return this.#matches.get(matchKey(account.id, query, query.userId ?? "")) ?? shared;
  }

  #isWarm(caller: Cached<Caller>, minRevision: number, now: number): boolean {
    const newest = this.#revisions.get(caller.account.id);
    if (newest?.revision !== caller.revision || caller.revision < minRevision) return false;
    // Spending does not raise the revision, so a key with a limit has to be read itself.
    const { readAt } = caller.limit ? caller : newest;
    return now - readAt < FRESH_MS;
  }
}

function matchKey(
  accountId: string,
  { agentId, agentVersion, promptRef }: CatalogQuery,
  user: string | null,
): string {
  return JSON.stringify([accountId, agentId, agentVersion, promptRef, user]);
}

async function compile({ agent, versions }: LookedUp): Promise<Omit<CatalogMatch, "reuse">> {
  const compiled = versions.map(async (row) => ({
    ...row,
    prompt: await compilePrompt(sourceOf(row)),
    ignored: parseJson(row.ignore_variables ?? "[]"),
  }));
  return {
    agent: agent && { ...agent, parsed: parseJson(agent.settings) },
    versions: await Promise.all(compiled),
  };
}

function sizeOf({ agent, versions }: CatalogMatch): number {
  const texts = [
    agent?.settings,
    agent?.metadata,
    ...versions.flatMap((row) => [row.definition, row.included]),
  ];
  return texts.reduce((size, text) => size + (text?.length ?? 0), 1);
}
