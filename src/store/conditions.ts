export type SqlValue = string | number;

export interface Conditions {
  sql: string;
  values: SqlValue[];
}

/** Joins the clauses with AND. Each holds one `?`, and is left out when its value is undefined. */
export function conditions(clauses: Record<string, SqlValue | undefined>): Conditions {
  const given = Object.entries(clauses).filter(
    (entry): entry is [string, SqlValue] => entry[1] !== undefined,
  );
  return {
    sql: given.map(([clause]) => clause).join(" AND ") || "true",
    values: given.map(([, value]) => value),
  };
}
