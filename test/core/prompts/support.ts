import { DEFAULT_PROMPT_LIMITS } from "../../../src/core/prompts/definition.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";
import { plainText, render } from "../../../src/core/prompts/render.ts";

export function compile(definition, included = []) {
  return compilePrompt({ name: "greet", version: 2, definition, included }, DEFAULT_PROMPT_LIMITS);
}

export async function renderTemplate(definition, values = {}) {
  return plainText(render(await compile(definition), values).template);
}

export function failure(promise) {
  return promise.then(
    () => Promise.reject(new Error("It did not fail.")),
    (error) => error,
  );
}
