import type { Settings } from "../../../src/simulator/settings.ts";

/** How the simulated provider differs from what the planner assumes. */
export interface Assumptions {
  rules?: Partial<Settings>;
  /** The provider's tokens for each that the planner estimates. */
  tokenFactor?: number;
}

/** Each rule that the provider does not document, the other way round, and token counts that are off the estimate. */
export const FLIPS: Record<string, Assumptions> = {
  blocksKeepPaidTtl: { rules: { blocksKeepPaidTtl: true } },
  hitRenewsNested: { rules: { hitRenewsNested: true } },
  writesBeforeHit: { rules: { writesBeforeHit: true } },
  remarkExtendsTtl: { rules: { remarkExtendsTtl: true } },
  remarkShortensTtl: { rules: { remarkShortensTtl: true } },
  failureLeavesEntries: { rules: { failureLeavesEntries: true } },
  settingsKeepSystem: { rules: { settingsKeepSystem: true } },
  formatPosition: { rules: { formatPosition: "after_system" } },
  moreTokens: { tokenFactor: 1.2 },
  fewerTokens: { tokenFactor: 0.8 },
};
