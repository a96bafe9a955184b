// What a session is, with no storage: a list of turns, or null once deleted. A turn is the number of the
// request that made it. Requests that ran together may have taken effect in any order.

function apply(turns, { kind, id, target }) {
  if (kind === "delete") return null;
  if (turns === null) return undefined;
  if (kind === "submit") return turns.includes(id) ? turns : [...turns, id];
  return turns.includes(target) ? [...turns.slice(0, turns.indexOf(target)), id] : undefined;
}

/** Every state that the requests can have led to. One that was acknowledged has taken effect, and one in doubt may have. */
export function possibleStates(turns, requests) {
  const live = requests.filter(({ outcome }) => outcome !== "refused");
  const states = live.every(({ outcome }) => outcome === "in doubt") ? [turns] : [];
  for (const request of live) {
    const next = apply(turns, request);
    const rest = live.filter((other) => other !== request);
    if (next !== undefined) states.push(...possibleStates(next, rest));
  }
  return states;
}
