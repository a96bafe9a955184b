import { z } from "zod";

/** A prompt's id or name, with a version, a version and fingerprint, a label, or none of them. */
export interface Reference {
  name: string;
  version?: number;
  fingerprint?: string;
  label?: string;
}

/** The label that a bare name means, where it is set. */
export const PRODUCTION = "production";

const VERSION = /^v(\d{1,15})(?:\+([0-9a-f]{8}))?$/i;

export const LabelName = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/,
    "A label is 1 to 64 letters, digits, dots, underscores or hyphens, and starts with a letter or digit.",
  )
  .refine(
    (label) => !/^v?\d+$/i.test(label),
    "A label cannot look like a version. Try a word, such as staging.",
  );

/**
 * Splits at the last `@`. A name may hold an `@` too, so the caller first looks for a prompt with
 * exactly this text as its name. Text whose end is neither a version nor a label is all name.
 */
export function parseReference(text: string): Reference {
  const at = text.lastIndexOf("@");
  if (at <= 0) return { name: text };
  const name = text.slice(0, at);
  const selector = text.slice(at + 1);
  const [, version, fingerprint] = VERSION.exec(selector) ?? [];
  if (fingerprint) return { name, version: Number(version), fingerprint: fingerprint.toLowerCase() };
  if (version) return { name, version: Number(version) };
  return LabelName.safeParse(selector).success ? { name, label: selector } : { name: text };
}

export function formatReference({ name, version, fingerprint, label }: Reference): string {
  if (version === undefined) return label === undefined ? name : `${name}@${label}`;
  return fingerprint === undefined ? `${name}@v${version}` : `${name}@v${version}+${fingerprint}`;
}
