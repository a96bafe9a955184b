/** The fields of a form that differ from what it began with. */
export function editedFields(before: object, after: object): string[] {
  const old = new Map(Object.entries(before));
  return Object.entries(after).flatMap(([field, value]) =>
    JSON.stringify(value) === JSON.stringify(old.get(field)) ? [] : field,
  );
}

export function pick(values: object, fields: string[]): object {
  return Object.fromEntries(Object.entries(values).filter(([field]) => fields.includes(field)));
}
