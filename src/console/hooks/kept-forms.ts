import { TabStore, useTabStore } from "../tab-store.ts";

/** What is typed into small forms, by an id for each. It outlives Back and a reload. */
export class KeptForms<Form> extends TabStore<Partial<Record<string, Form>>> {
  constructor(name: string) {
    super(`forms.${name}`, {}, { toKept: (forms) => forms, isSmall: true });
  }

  /** Undefined forgets the form. */
  put(id: string, form: Form | undefined): void {
    this.set({ ...this.value, [id]: form });
  }

  /** Does nothing to a form that has been forgotten. */
  change(id: string, fields: Partial<Form>): void {
    const form = this.value[id];
    if (form) this.put(id, { ...form, ...fields });
  }
}

export function useKeptForm<Form>(forms: KeptForms<Form>, id: string): Form | undefined {
  return useTabStore(forms)[id];
}
