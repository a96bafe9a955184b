import { customAlphabet } from "nanoid";

export type IdPrefix = "ten" | "key" | "ag" | "prompt" | "ss" | "turn" | "msg" | "req" | "alarm";

export const randomBase62: (length?: number) => string = customAlphabet(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
  16,
);

export function newId(prefix: IdPrefix): string {
  return `${prefix}_${randomBase62()}`;
}

export function idPattern(prefix: IdPrefix): RegExp {
  return new RegExp(`^${prefix}_[0-9A-Za-z]{16}$`);
}

export function newSecretKey(): string {
  return `pre_${randomBase62(40)}`;
}
