import { mutateValue, oddText } from "./mutate.ts";
import { SAMPLES } from "./samples.ts";

/** Values that an OpenAPI schema allows. `known` holds the ids and cursors that answers have shown so far. */
export function generator(roll, document, known) {
  function generate(schema, name, depth = 0) {
    if (schema.$ref) return generate(document.components.schemas[schema.$ref.split("/").at(-1)], name, depth);
    if (schema.examples && roll.chance(0.8)) return roll.pick(schema.examples);
    const real = known.matching(name, schema.pattern);
    if (real.length > 0 && (!SAMPLES[name] || schema.pattern || roll.chance(0.3))) return roll.pick(real);
    if (SAMPLES[name] && roll.chance(0.95)) return roll.pick(SAMPLES[name]);
    if (schema.enum) return roll.pick(schema.enum);
    const branches = schema.oneOf ?? schema.anyOf ?? schema.allOf;
    if (branches) return generate(roll.pick(branches), name, depth);

    switch (roll.pick([schema.type].flat())) {
      case "object":
        return object(schema, depth);
      case "array":
        return roll.times(schema.minItems ?? 0, 2, () => generate(schema.items ?? {}, "", depth + 1));
      case "string":
        return string(schema);
      case "integer":
      case "number":
        return roll.chance(0.9)
          ? roll.between(1, 3)
          : roll.pick([schema.minimum ?? 1, schema.maximum ?? 2 ** 53 - 1]);
      case "boolean":
        return roll.chance(0.5);
      case "null":
        return null;
      default:
        return mutateValue(roll, { note: "free" });
    }
  }

  function object({ properties, required = [] }, depth) {
    if (!properties) return roll.chance(0.5) ? { note: "free" } : mutateValue(roll, { note: "free" });
    // Most bodies have a few optional fields, since many pairs of them exclude each other.
    const share = roll.pick([1, 2, 4]) / Object.keys(properties).length;
    const given = Object.entries(properties).filter(
      ([name]) => required.includes(name) || roll.chance(share),
    );
    return Object.fromEntries(given.map(([name, schema]) => [name, generate(schema, name, depth + 1)]));
  }

  function string({ pattern = "", maxLength }) {
    const prefix = /^\^\(?([a-z]+_)/.exec(pattern)?.[1];
    if (prefix) return `${prefix}${"0".repeat(16)}`;
    if (maxLength && roll.chance(0.05)) return roll.pick(["a", "中"]).repeat(maxLength);
    return roll.chance(0.8) ? `word${roll.between(0, 99)}` : oddText(roll);
  }
  return generate;
}

/** What the deployment has said: real ids, cursors and tags to send back, and the bodies that worked. */
export class Known {
  #byName = new Map();
  #ids = new Set(["default"]);

  learn(text) {
    for (const [id] of text.matchAll(/\b[a-z]+_(?!0{16})[0-9A-Za-z]{16}\b/g)) this.#ids.add(id);
  }

  remember(name, value) {
    this.#byName.set(name, [value, ...this.matching(name)].slice(0, 8));
  }

  matching(name, pattern) {
    if (pattern?.includes("{16}")) return [...this.#ids].filter((id) => new RegExp(pattern).test(id));
    return this.#byName.get(name) ?? [];
  }
}
