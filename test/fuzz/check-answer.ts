import { Validator } from "@cfworker/json-schema";
import { ERRORS } from "../../src/core/errors.ts";

const MAX_ERROR_BYTES = 64 * 1024;

/** What is wrong with an answer, going by the OpenAPI document and the list of error codes. */
export function answerChecker(document) {
  const validators = new Map();
  function mismatch(schema, value) {
    if (!validators.has(schema)) {
      const whole = { ...schema, $defs: document.components.schemas };
      const local = JSON.stringify(whole).replaceAll("#/components/schemas/", "#/$defs/");
      validators.set(schema, new Validator(JSON.parse(local), "2020-12"));
    }
    const last = validators.get(schema).validate(value).errors.at(-1);
    return last && `does not match its schema at ${last.instanceLocation}: ${last.error}`;
  }

  return (operation, { status, type, text }) => {
    if (status >= 500) return "a server error";
    if (status >= 400) {
      if (type !== "application/json") return "an error outside the envelope";
      if (Buffer.byteLength(text) > MAX_ERROR_BYTES) return "an error over 64 KiB";
      const body = JSON.parse(text);
      if (body.type === "error") return mismatch(document.components.schemas.ProvidersError, body);
      if (!Object.hasOwn(ERRORS, body.error?.code)) return "an unlisted error code";
      return mismatch(document.components.schemas.Error, body);
    }
    if (!operation) return undefined;
    const { content, description } = operation.responses[status] ?? {};
    if (description === undefined) return "an undocumented status";
    if (!content) return text === "" ? undefined : "an undocumented body";
    if (!content[type]) return `the undocumented type ${type}`;
    if (type === "text/event-stream") return checkEvents(text);
    return type === "application/json" ? mismatch(content[type].schema, JSON.parse(text)) : undefined;
  };
}

function checkEvents(text) {
  if (!text.endsWith("data: [DONE]\n\n")) return "a stream with no end";
  const events = text
    .split("\n\n")
    .slice(0, -2)
    .map((event) => JSON.parse(event.slice("data: ".length)));
  const code = events.find(({ type }) => type === "data-ba-error")?.data.code;
  return code && ERRORS[code][0] >= 500 ? `a server error in a stream: ${code}` : undefined;
}
