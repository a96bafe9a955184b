import { generator } from "./generate.ts";
import { mutateText, mutateValue, oddText, repeatedly, toJson } from "./mutate.ts";
import { COMPANIONS } from "./samples.ts";

const ODD_HEADERS = [
  "accept",
  "content-type",
  "authorization",
  "x-ba-user-id",
  "preamble-revision",
  "if-match",
  "origin",
];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

export function operationsOf(document) {
  return Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const properties = propertiesOf(document, operation.requestBody?.content["application/json"]?.schema);
      const parameters = (operation.parameters ?? []).filter((one) => one.in !== "path");
      const fields = [...Object.keys(properties), ...parameters.map(({ name }) => name)];
      const name = `${method.toUpperCase()} ${path}`;
      return { ...operation, path, method: method.toUpperCase(), name, properties, fields };
    }),
  );
}

function propertiesOf(document, schema = {}) {
  if (schema.$ref) return propertiesOf(document, document.components.schemas[schema.$ref.split("/").at(-1)]);
  const branches = schema.oneOf ?? schema.anyOf ?? schema.allOf ?? [];
  return Object.assign({}, schema.properties, ...branches.map((branch) => propertiesOf(document, branch)));
}

const inUrl = (value) => encodeURIComponent(String(value).slice(0, 3000).toWellFormed());
/** A header holds bytes, and `fetch` refuses control characters. */
const inHeader = (value) =>
  Buffer.from(String(value).slice(0, 2000))
    .toString("latin1")
    .replace(/[^ -~\x80-\xff]/g, "");

/**
 * Requests for an operation: valid by its schemas, or that and then spoilt in one place.
 * One that is asked to have a `field` has that and little else, and is not spoilt.
 */
export function requestMaker(roll, document, known) {
  const generate = generator(roll, document, known);

  function valid(operation, field) {
    const parts = { path: {}, query: {}, header: {} };
    for (const { name, in: place, required, schema } of operation.parameters ?? []) {
      const source = ["cursor", "after"].includes(name) ? `cursor ${operation.name}` : name;
      const share = name === "limit" || name === "cursor" ? 0.4 : 0.15;
      if (required || (field ? name === field : roll.chance(share)))
        parts[place][name] = generate(schema, source);
    }
    const takes = ([name]) => operation.fields.includes(name);
    const companions = Object.fromEntries(Object.entries(COMPANIONS[field] ?? {}).filter(takes));
    if (!operation.requestBody) Object.assign(parts.query, companions);
    const answers = Object.values(operation.responses).flatMap(({ content = {} }) => Object.keys(content));
    parts.header.accept = roll.pick(answers);
    if (roll.chance(0.1)) parts.header["x-ba-user-id"] = generate({ type: "string" }, "userId");

    const [type, { schema } = {}] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
    if (!type) return { ...parts, method: operation.method };
    parts.header["content-type"] = type;
    const value = (field && bodyWith(operation, field, companions)) ?? bodyOf(operation, type, schema);
    return { ...parts, method: operation.method, value };
  }

  function bodyWith({ name, properties }, field, companions) {
    const standsAlone = properties[field] && roll.chance(0.3);
    const worked = standsAlone ? {} : roll.pick(known.matching(name));
    if (!worked || !properties[field]) return worked;
    const kept = Object.entries(worked).filter(() => roll.chance(0.8));
    const fresh = (key) => (properties[key] ? [[key, generate(properties[key], key)]] : []);
    // A name or a message's id cannot be used twice.
    const renewed = ["name", "message"].filter((key) => key in worked && roll.chance(0.7));
    return Object.fromEntries([
      ...kept,
      ...Object.entries(companions),
      ...[...renewed, field].flatMap(fresh),
    ]);
  }

  /** Building on a body that worked reaches further than starting afresh. */
  function bodyOf({ name }, type, schema) {
    if (type !== "application/json") return roll.pick(known.matching(type)) ?? [];
    const worked = roll.pick(known.matching(name));
    const fresh = generate(schema, "");
    if (!worked || roll.chance(0.3)) return fresh;
    return { ...worked, ...Object.fromEntries(Object.entries(fresh ?? {}).filter(() => roll.chance(0.4))) };
  }

  function spoil(request) {
    const { path, query, header, value } = request;
    const anyOf = (parts, ...others) => roll.pick([...Object.keys(parts), ...others]);
    const inValue = () => ({ value: repeatedly(roll, 1, mutateValue(roll, value), mutateValue) });
    const inBody = [inValue, inValue, inValue, inValue, inValue, inValue, () => ({ edit: spoilBytes })];
    const change = (parts, name) => ({
      ...parts,
      [name]: roll.chance(0.5) ? oddText(roll) : mutateText(roll, String(parts[name] ?? "")),
    });
    return roll.oneOf(
      () => ({ path: change(path, anyOf(path)) }),
      () => ({ query: change(query, anyOf(query, oddText(roll))) }),
      () =>
        query.cursor
          ? { query: { ...query, cursor: spoilCursor(query.cursor) } }
          : { header: change(header, anyOf(header, ...ODD_HEADERS)) },
      () =>
        roll.oneOf(
          () => ({ method: roll.pick(METHODS) }),
          () => ({ tail: roll.pick(["/", "/%", "%ff", "//", "?%", "?a[]=1", "?limit=1&limit=2"]) }),
        ),
      ...(value === undefined ? [] : inBody),
    );
  }

  function spoilCursor(cursor) {
    try {
      const [list, position] = JSON.parse(Buffer.from(cursor, "base64url").toString());
      return Buffer.from(toJson([list, mutateValue(roll, position)])).toString("base64url");
    } catch {
      return mutateText(roll, cursor);
    }
  }

  function spoilBytes(text) {
    return roll.oneOf(
      () => mutateText(roll, text, [...'{}[],:"\\\n']),
      () => Buffer.from(text, "utf16le"),
      () => Buffer.from(text.replace("e", "é"), "latin1"),
      () => roll.pick(["", "null", "[]", '"text"', `\ufeff${text}`, text + text]),
    );
  }

  return (operation, field) => {
    const whole = valid(operation, field);
    const request = field || roll.chance(0.5) ? whole : { ...whole, ...spoil(whole) };
    const { method, path, query, header, value, tail = "", edit = (text) => text } = request;
    const search = Object.entries(query).map((pair) => pair.map(inUrl).join("="));
    const isLines = header["content-type"] !== "application/json" && Array.isArray(value);
    const text = isLines
      ? value.map((line) => `${toJson(line)}\n`).join("")
      : value !== undefined && toJson(value);
    return {
      method,
      url:
        operation.path.replace(/{(\w+)}/g, (_, name) => inUrl(path[name])) +
        tail +
        (search.length > 0 ? `?${search.join("&")}` : ""),
      headers: Object.fromEntries(Object.entries(header).map(([name, text]) => [name, inHeader(text)])),
      body: text === false || method === "GET" ? undefined : edit(text),
      value,
      fields: [value, query, header].flatMap((part) => Object.keys(Object(part))),
    };
  };
}
