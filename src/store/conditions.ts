export type SqlValue = string | number;

export interface Conditions {
  sql: string;
  values: SqlValue[];
}

/** Joins the clauses with AND. Each holds a `?` for each value, and is left out when that is undefined. */
export function conditions(clauses: Record<string, SqlValue | SqlValue[] | undefined>): Conditions {
  const given = Object.entries(clauses).filter(
    (entry): entry is [string, SqlValue | SqlValue[]] => entry[1] !== undefined,
  );
  return {
    sql: given.map(([clause]) => clause).join(" AND ") || "true",
    values: given.flatMap(([, value]) => value),
  };
}

/** The values of a clause that needs both. */
export function pair(first: SqlValue | undefined, second: SqlValue | undefined): SqlValue[] | undefined {
  return first === undefined || second === undefined ? undefined : [first, second];
}
