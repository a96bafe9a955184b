import { Dotprompt } from "dotprompt";
import { readPrompts } from "../../src/cli/convert/read.ts";
import { toPromptFile } from "../../src/cli/convert/to-file.ts";
import { promptFileName } from "../../src/core/prompts/file.ts";
import { PromptRegistry } from "../../src/library/index.ts";

/** Converts a file's first prompt and loads the result. `turns` renders it, as lines such as "user: Hi". */
export async function converted(path) {
  const [conversion] = await readPrompts(path);
  const file = await toPromptFile(conversion);
  const { name, version } = conversion;
  const registry = file && new PromptRegistry({ [promptFileName(name, version)]: file });
  const prompt = await registry?.get(name);
  async function turns(values) {
    const used = Object.entries(values).filter(([key]) => prompt.variables.includes(key));
    const { system, messages = [], template } = await registry.render(name, Object.fromEntries(used));
    const all = [{ role: "system", text: system }, ...messages, { role: "user", text: template }];
    return all.flatMap(({ role, text }) => (text.trim() ? `${role}: ${text.trim()}` : []));
  }
  const remarks = conversion.remarks.map(({ line, severity, message }) => `${line} ${severity} ${message}`);
  return { file, prompt, turns, remarks };
}

/** The same lines, from Dotprompt's own library. */
export async function byDotprompt(source, input) {
  const { messages } = await new Dotprompt().render(source, { input });
  return messages.flatMap(({ role, content }) => {
    const text = content
      .map((part) => part.text)
      .join("")
      .trim();
    return text ? `${role === "model" ? "assistant" : role}: ${text}` : [];
  });
}
