import type { Key, Scope } from "../../client/index.ts";
import { KeptForms } from "../hooks/kept-forms.ts";
import type { CreationForm } from "./send-kept-form.ts";

export type TypedField = "name" | "monthlyLimitUsd" | "requestsPerMinute";

export interface KeyForm extends CreationForm, Record<TypedField, string> {
  scopes: Scope[];
  /** Absent for a new key. */
  existing?: Key;
  touched: (TypedField | Scope)[];
}

/** A key's dialog is open for as long as its form is here. */
export const keyForms = new KeptForms<KeyForm>("key");

export function newKeyForm(name = "", scopes: Scope[] = ["run"]): KeyForm {
  return { id: crypto.randomUUID(), name, scopes, monthlyLimitUsd: "", requestsPerMinute: "", touched: [] };
}

export function formOf(existing: Key): KeyForm {
  return {
    ...newKeyForm(existing.name, existing.scopes),
    monthlyLimitUsd: String(existing.monthlyLimitUsd ?? ""),
    requestsPerMinute: String(existing.requestsPerMinute ?? ""),
    existing,
  };
}
