/** Runs that have a score from both a judge and someone else, by who passed them. */
export interface PassCounts {
  count: number;
  judgePassed: number;
  otherPassed: number;
  bothPassed: number;
}

/** The share of runs on which they agree, and Cohen's kappa, which discounts what chance alone would give. */
export function agreementOf({ count, judgePassed, otherPassed, bothPassed }: PassCounts): {
  share: number;
  kappa: number | null;
} {
  const share = (count - judgePassed - otherPassed + 2 * bothPassed) / count;
  const byChance = (judgePassed * otherPassed + (count - judgePassed) * (count - otherPassed)) / count ** 2;
  return { share, kappa: byChance === 1 ? null : (share - byChance) / (1 - byChance) };
}
