import type { Key, Scope } from "../../client/index.ts";
import { KeptForms } from "../hooks/kept-forms.ts";

export type TypedField = "name" | "monthlyLimitUsd" | "requestsPerMinute";

export interface KeyForm extends Record<TypedField, string> {
  scopes: Scope[];
  /** Absent for a new key. */
  existing?: Key;
  touched: (TypedField | Scope)[];
  /** It outlives a reload too, so that another try gets the same key and secret. */
  idempotencyKey: string;
}

/** A key's dialog is open for as long as its form is here. */
export const keyForms = new KeptForms<KeyForm>("key");

export function newKeyForm(name = "", scopes: Scope[] = ["run"]): KeyForm {
  const idempotencyKey = crypto.randomUUID();
  return { name, scopes, monthlyLimitUsd: "", requestsPerMinute: "", touched: [], idempotencyKey };
}

export function formOf(existing: Key): KeyForm {
  return {
    ...newKeyForm(existing.name, existing.scopes),
    monthlyLimitUsd: String(existing.monthlyLimitUsd ?? ""),
    requestsPerMinute: String(existing.requestsPerMinute ?? ""),
    existing,
  };
}
