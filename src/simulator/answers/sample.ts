import type { JsonObject } from "../../core/lib/json.ts";
import { isNumeric } from "../../core/lib/json-exact.ts";
import { MAX_LENGTH, samplePattern } from "./sample-pattern.ts";

const FORMATS = new Map<unknown, string>(
  Object.entries({
    "date-time": "2025-01-01T00:00:00Z",
    time: "00:00:00Z",
    date: "2025-01-01",
    duration: "P1D",
    email: "simulated@example.com",
    hostname: "example.com",
    uri: "https://example.com/",
    url: "https://example.com/",
    ipv4: "192.0.2.1",
    ipv6: "2001:db8::1",
    uuid: "00000000-0000-4000-8000-000000000000",
  }),
);

export function numberAt(schema: JsonObject, keyword: string): number | undefined {
  const value = schema[keyword];
  return isNumeric(value) ? Number(value) : undefined;
}

/** A made-up scalar within the schema's bounds. Each `variant` gives another, where there is room. */
export function sampleScalar(schema: JsonObject, type: unknown, variant: number): unknown {
  if (type === "null") return null;
  if (type === "boolean") return variant % 2 === 1;
  if (type === "integer" || type === "number") return sampleNumber(schema, type === "integer", variant);
  const formatted = FORMATS.get(schema.format);
  if (formatted) return formatted.replace("2025", String(2025 + variant));
  const minLength = Math.min(numberAt(schema, "minLength") ?? 0, MAX_LENGTH);
  if (typeof schema.pattern === "string") return samplePattern(schema.pattern, minLength);
  const text = variant === 0 ? "simulated" : `${variant} simulated`;
  return text.padEnd(minLength, ".").slice(0, numberAt(schema, "maxLength"));
}

function sampleNumber(schema: JsonObject, whole: boolean, variant: number): number {
  const low = Math.max(
    numberAt(schema, "minimum") ?? -Infinity,
    numberAt(schema, "exclusiveMinimum") ?? -Infinity,
  );
  const high = Math.min(
    numberAt(schema, "maximum") ?? Infinity,
    numberAt(schema, "exclusiveMaximum") ?? Infinity,
  );
  const step = numberAt(schema, "multipleOf") ?? 1;
  const near = Math.round(Math.min(Math.max(0, low), high) / step);
  const candidates = [
    ...[variant, variant + 1, 0, 1, -1].map((offset) => (near + offset) * step),
    (low + high) / 2,
  ];
  const fits = (value: number): boolean =>
    value >= low &&
    value <= high &&
    value !== schema.exclusiveMinimum &&
    value !== schema.exclusiveMaximum &&
    (!whole || Number.isInteger(value));
  return candidates.find(fits) ?? 0;
}
