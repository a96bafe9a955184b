export interface Pairable {
  id: string;
  inputHash: string;
}

/**
 * Pairs cases that have the same input. An id only chooses among equal inputs, because default ids shift when a row
 * is inserted.
 */
export function pairCases<Case extends Pairable>(before: Case[], after: Case[]): [Case, Case][] {
  const partners = new Map<Case, Case>();
  const taken = new Set<Case>();
  for (const keyOf of [(one: Case) => one.inputHash + one.id, (one: Case) => one.inputHash]) {
    const free = new Map<string, Case[]>();
    for (const one of before.filter((other) => !taken.has(other)).reverse()) {
      const equals = free.get(keyOf(one)) ?? [];
      equals.push(one);
      free.set(keyOf(one), equals);
    }
    for (const one of after) {
      const partner = partners.has(one) ? undefined : free.get(keyOf(one))?.pop();
      if (!partner) continue;
      partners.set(one, partner);
      taken.add(partner);
    }
  }
  return after.flatMap((one): [Case, Case][] => {
    const partner = partners.get(one);
    return partner ? [[partner, one]] : [];
  });
}
