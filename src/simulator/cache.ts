import { LRUCache } from "lru-cache";
import type { InputTokens } from "./bill.ts";
import type { Marker } from "./request/markers.ts";
import type { Prefix, Prompt } from "./request/prompt.ts";
import type { Ttl } from "./request/wire.ts";
import type { Settings } from "./settings.ts";

const LIFETIME_MS: Record<Ttl, number> = { "5m": 300_000, "1h": 3_600_000 };
const LOOK_BACK = 20;
const MAX_ENTRIES = 50_000;
const MAX_BLOCKS = 500_000;

interface Entry {
  ttl: Ttl;
  readableAt: number;
  expiresAt: number;
}

export interface Lookup {
  input: InputTokens;
  /** Call when the response begins. Until then, other requests do not see this one's entries. */
  write(): void;
}

export class PromptCache {
  readonly #settings: Settings;
  readonly #entries = new LRUCache<string, Entry>({ maxSize: MAX_ENTRIES, sizeCalculation: () => 1 });
  /** Only with `blocksKeepPaidTtl`. */
  readonly #blocks = new LRUCache<string, Omit<Entry, "readableAt">>({
    maxSize: MAX_BLOCKS,
    sizeCalculation: () => 1,
  });
  #sweepAtSize = 1000;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get size(): number {
    return this.#entries.size;
  }

  look({ prefixes, tokens }: Prompt, allMarkers: Marker[], minimum: number): Lookup {
    const start = this.#settings.now();
    const markers = allMarkers.filter((marker) => marker.tokens >= minimum);
    const hit = this.#whileKept(prefixes, start).findLast(
      (prefix) => markers.some((marker) => reaches(marker, prefix)) && this.#live(prefix, start),
    );
    const read = hit?.tokens ?? 0;
    if (hit) {
      const nested = this.#settings.hitRenewsNested ? prefixes.filter((prefix) => prefix.tokens < read) : [];
      for (const prefix of [...nested, hit]) this.#renew(prefix, markers, start);
    }

    const beyond = markers.filter((marker) => marker.tokens > read);
    const throughHour = beyond.findLast((marker) => marker.ttl === "1h")?.tokens ?? read;
    const throughLast = beyond.at(-1)?.tokens ?? read;
    const written = this.#settings.writesBeforeHit
      ? markers.filter((marker) => marker.key !== hit?.key)
      : beyond;
    return {
      input: {
        cacheReadTokens: read,
        cacheWrite1hTokens: throughHour - read,
        cacheWrite5mTokens: throughLast - throughHour,
        inputTokens: tokens - throughLast,
      },
      write: () => {
        for (const marker of written) this.#write(marker, start);
        if (this.#settings.blocksKeepPaidTtl) {
          for (const block of prefixes.filter(({ tokens }) => tokens <= throughLast))
            this.#keep(block, block.tokens > read && block.tokens <= throughHour ? "1h" : "5m", start);
        }
        this.#sweep(start);
      },
    };
  }

  /** The prefixes ahead of the first block that has outlived what was paid for it. */
  #whileKept(prefixes: Prefix[], now: number): Prefix[] {
    if (!this.#settings.blocksKeepPaidTtl) return prefixes;
    const lapsed = prefixes.findIndex(({ key }) => (this.#blocks.get(key)?.expiresAt ?? now) <= now);
    return lapsed < 0 ? prefixes : prefixes.slice(0, lapsed);
  }

  /** Renews a block. One that was paid for an hour keeps that lifetime. */
  #keep({ key }: Prefix, paid: Ttl, now: number): void {
    const before = this.#blocks.get(key);
    const ttl = before?.ttl === "1h" && now < before.expiresAt ? "1h" : paid;
    this.#blocks.set(key, { ttl, expiresAt: now + LIFETIME_MS[ttl] });
  }

  #live({ key }: Prefix, now: number): Entry | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.readableAt <= now && now < entry.expiresAt ? entry : undefined;
  }

  #renew(prefix: Prefix, markers: Marker[], now: number): void {
    const entry = this.#live(prefix, now);
    if (!entry) return;
    const remarked = markers.find(({ key }) => key === prefix.key)?.ttl;
    if (remarked === "1h" && this.#settings.remarkExtendsTtl) entry.ttl = "1h";
    if (remarked === "5m" && this.#settings.remarkShortensTtl)
      Object.assign(entry, { ttl: "5m", expiresAt: now });
    entry.expiresAt = Math.max(entry.expiresAt, now + LIFETIME_MS[entry.ttl]);
  }

  #write({ key, ttl }: Marker, start: number): void {
    const entry = {
      ttl,
      readableAt: start + this.#settings.firstByteMs,
      expiresAt: start + LIFETIME_MS[ttl],
    };
    // Two requests can write one entry; the second must not delay or shorten the first.
    const rival = this.#entries.get(key);
    if (rival && rival.expiresAt > start) {
      entry.readableAt = Math.min(entry.readableAt, rival.readableAt);
      if (rival.expiresAt > entry.expiresAt)
        Object.assign(entry, { ttl: rival.ttl, expiresAt: rival.expiresAt });
    }
    this.#entries.set(key, entry);
  }

  #sweep(now: number): void {
    if (this.size < this.#sweepAtSize) return;
    for (const [key, { expiresAt }] of [...this.#entries]) if (expiresAt <= now) this.#entries.delete(key);
    this.#sweepAtSize = Math.min(MAX_ENTRIES + 1, 1000 + this.size * 2);
  }
}

function reaches(marker: Marker, prefix: Prefix): boolean {
  return prefix.tokens <= marker.tokens && marker.position - prefix.position < LOOK_BACK;
}
