export interface Demand {
  wanted: number;
  /** Below this, the demand would rather have nothing. */
  least: number;
}

/**
 * Splits `room` evenly, except that no demand gets more than it wants or less than its least.
 * If there is no room for every demand's least, the earlier ones are served and the others get nothing.
 */
export function shareRoom(demands: Demand[], room: number): number[] {
  let unpromised = room;
  const served = demands.map(({ wanted, least }): Demand => {
    const promise = Math.min(wanted, least);
    if (promise > unpromised) return { wanted: 0, least: 0 };
    unpromised -= promise;
    return { wanted, least };
  });
  const sharesAt = (level: number): number[] =>
    served.map(({ wanted, least }) => Math.min(wanted, Math.max(least, level)));

  let [low, high] = [0, room];
  while (low < high) {
    const level = Math.ceil((low + high) / 2);
    if (sharesAt(level).reduce((sum, share) => sum + share, 0) <= room) low = level;
    else high = level - 1;
  }
  return sharesAt(low);
}
