import { LRUCache } from "lru-cache";
import type { Key } from "../contract/keys.ts";
import type { Reuse } from "../core/cache/reuse.ts";
import type { AgentSettings } from "../core/call.ts";
import { compilePrompt, type Prompt } from "../core/prompts/prompt.ts";
import type { AgentRow } from "./agents.ts";
import { type AccountRow, type LookedUp, lookUp, type Wanted } from "./catalog-lookup.ts";
import { toKey } from "./keys.ts";
import { sourceOf } from "./prompts/read.ts";
import type { ResolvedRow } from "./prompts/resolve.ts";
import { readReuse } from "./reuse.ts";

/** A revocation or a label move reaches every isolate within this time. */
export const FRESH_MS = 5000;
const REUSE_FRESH_MS = 60_000;
/** In characters, about an eighth of a Worker's memory once each text is also held compiled. */
const MAX_HELD = 4_000_000;

export interface Caller {
  account: AccountRow;
  /** Undefined for the admin key. */
  key: Key | undefined;
}

/** An agent and a prompt reference, ready to run. A part that was not found is absent. */
export interface Target {
  agent: (AgentRow & { parsed: AgentSettings }) | undefined;
  versions: (ResolvedRow & { prompt: Prompt; ignored: string[] })[];
  reuse: Reuse;
}

type Held<T> = T & { revision: number; readAt: number };

/**
 * The isolate's copy of keys, agents and prompts. Each entry carries the account revision that it was
 * read at, and counts only while that is the newest revision seen, and was confirmed a moment ago.
 */
export class Directory {
  readonly #revisions = new LRUCache<string, Held<object>>({ max: 10_000 });
  readonly #callers = new LRUCache<string, Held<Caller>>({ max: 10_000 });
  readonly #targets = new LRUCache<string, Held<Target>>({
    max: 2000,
    maxSize: MAX_HELD,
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
   * Waits for no storage when warm, and otherwise for one batch. `keyHash` is null for the admin key.
   * `atLeast` is a revision that the client has seen. Undefined means that the key is not valid.
   */
  async find(
    db: D1Database,
    keyHash: string | null,
    atLeast: number,
    wanted?: Wanted,
  ): Promise<{ caller: Caller; target?: Target } | undefined> {
    // Taken before the read, so that time spent waiting for D1 counts as age.
    const now = Date.now();
    const held = this.#callers.get(keyHash ?? "admin");
    const heldTarget = held && wanted && this.#targets.get(targetKey(held.account.id, wanted));
    if (held && this.#isWarm(held, atLeast, now)) {
      if (!wanted) return { caller: held };
      if (heldTarget?.revision === held.revision && now - heldTarget.readAt < REUSE_FRESH_MS) {
        return { caller: held, target: heldTarget };
      }
    }

    const rows = await lookUp(db, keyHash, wanted, heldTarget?.revision ?? null);
    if (!rows.account) {
      this.#callers.delete(keyHash ?? "admin");
      return undefined;
    }
    const stamp = { revision: rows.account.revision, readAt: now };
    const caller = { account: rows.account, key: rows.key && toKey(rows.key), ...stamp };
    this.observe(caller.account.id, stamp.revision, now);
    this.#callers.set(keyHash ?? "admin", caller);
    if (!wanted) return { caller };

    const parts = heldTarget?.revision === stamp.revision ? heldTarget : await compile(rows);
    const reuse = readReuse(rows.reuse, parts.versions[0]?.id ?? null);
    const target = { agent: parts.agent, versions: parts.versions, reuse, ...stamp };
    const isWhole = target.agent && (wanted.promptRef === undefined || target.versions.length > 0);
    if (isWhole) this.#targets.set(targetKey(caller.account.id, wanted), target);
    return { caller, target };
  }

  #isWarm(caller: Held<Caller>, atLeast: number, now: number): boolean {
    const newest = this.#revisions.get(caller.account.id);
    if (newest?.revision !== caller.revision || caller.revision < atLeast) return false;
    // Spending does not raise the revision, so a key with a limit has to be read itself.
    const { readAt } = typeof caller.key?.monthlyLimitUsd === "number" ? caller : newest;
    return now - readAt < FRESH_MS;
  }
}

function targetKey(accountId: string, { agentId, agentVersion, promptRef }: Wanted): string {
  return `${accountId} ${agentId} ${agentVersion ?? ""} ${promptRef ?? ""}`;
}

async function compile({ agent, versions }: LookedUp): Promise<Omit<Target, "reuse">> {
  const compiled = versions.map(async (row) => ({
    ...row,
    prompt: await compilePrompt(sourceOf(row)),
    ignored: JSON.parse(row.ignore_variables ?? "[]"),
  }));
  return {
    agent: agent && { ...agent, parsed: JSON.parse(agent.settings) },
    versions: await Promise.all(compiled),
  };
}

function sizeOf({ agent, versions }: Target): number {
  const texts = [
    agent?.settings,
    agent?.metadata,
    ...versions.flatMap((row) => [row.definition, row.included]),
  ];
  return texts.reduce((size, text) => size + (text?.length ?? 0), 1);
}
