import { ANTHROPIC_VERSION } from "../../contract/headers.ts";

const QUESTION = "Say hello in five words.";

/** The official SDKs read these two, so an app that uses one needs no change of code. */
export function environment(origin: string, key: string): string {
  return `export ANTHROPIC_BASE_URL='${origin}'\nexport ANTHROPIC_API_KEY='${key}'`;
}

/** A first call in each language. `model` is a JSON string, which all three read as it is. */
export const SNIPPETS: Record<string, (model: string) => string> = {
  TypeScript: (model) => `// npm install @anthropic-ai/sdk
import Anthropic from "@anthropic-ai/sdk";

const client = new Anthropic();
const message = await client.messages.create({
  model: ${model},
  max_tokens: 1000,
  messages: [{ role: "user", content: "${QUESTION}" }],
});
console.log(message.content);`,

  Python: (model) => `# pip install anthropic
from anthropic import Anthropic

client = Anthropic()
message = client.messages.create(
    model=${model},
    max_tokens=1000,
    messages=[{"role": "user", "content": "${QUESTION}"}],
)
print(message.content)`,

  curl: (model) => `curl "$ANTHROPIC_BASE_URL/v1/messages" \\
  -H "x-api-key: $ANTHROPIC_API_KEY" \\
  -H "anthropic-version: ${ANTHROPIC_VERSION}" \\
  -H "content-type: application/json" \\
  -d @- <<'JSON'
{
  "model": ${model},
  "max_tokens": 1000,
  "messages": [{"role": "user", "content": "${QUESTION}"}]
}
JSON
`,
};
