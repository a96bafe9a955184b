import { expect } from "vitest";
import { checkPrompt } from "../../src/core/check/check.ts";
import { JsonObject } from "../../src/core/lib/json.ts";
import { DEFAULT_MODEL, findModel } from "../../src/core/models/catalog.ts";
import { compileOutput } from "../../src/core/output/compile.ts";
import { DEFAULT_PROMPT_LIMITS, PromptDefinition } from "../../src/core/prompts/definition.ts";
import { formatPromptFile } from "../../src/core/prompts/file.ts";
import { FILTERS } from "../../src/core/prompts/jinja/filters.ts";
import { compilePrompt } from "../../src/core/prompts/prompt.ts";
import { formatReference, parseReference } from "../../src/core/prompts/reference.ts";
import { plainText, render } from "../../src/core/prompts/render.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { mutateValue, ODD_TEXTS, oddValue, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz, parsed } from "./parser.ts";
import { JINJA_TEMPLATES, OUTPUTS, SIMPLE_TEMPLATES } from "./samples.ts";

const TAGS = words(
  "{{ }} {% %} {# #} {{- -%} {%+ ( ) [ ] { } | . , : = ' \" \\ ~ \n if else endif for in endfor set endset raw macro call filter not is break",
);
const OPERATORS = words("+ - * / // % ** ~ == != < >= and or in");
const CHECKS = words("defined undefined none string number integer odd even mapping iterable boolean");
const LITERALS = words(
  "0 1 -1 2.5 400 99999999999999999999 '' 'a' '__proto__' 'a.0' true none [] {} topic topic loop",
);
const VALUES = [
  "tides",
  "",
  7,
  -0.5,
  null,
  true,
  [3, 1, 2],
  ["b", "A"],
  { a: [1], b: "x" },
  [{ a: 1 }, { a: "x" }, {}],
];

const compile = (definition) =>
  compilePrompt(
    { name: "p", version: 1, definition: parsed(PromptDefinition, definition) },
    DEFAULT_PROMPT_LIMITS,
  );

async function compileAndRender({ value, ...definition }) {
  const prompt = await compile(definition);
  const variables = Object.fromEntries(prompt.variables.map((name) => [name, JSON.parse(toJson(value))]));
  const { template } = render(prompt, parsed(JsonObject, variables));
  return { prompt, text: plainText(template) };
}

function expression(roll, depth) {
  if (depth === 0) return roll.pick(LITERALS);
  const inner = () => expression(roll, roll.between(0, depth - 1));
  const subject = () => (roll.chance(0.6) ? "topic" : `(${inner()})`);
  const filter = () => {
    const [name, { parameters }] = roll.pick([...FILTERS]);
    return `${subject()} | ${name}(${roll.times(0, parameters.length, inner)})`;
  };
  return roll.oneOf(
    filter,
    filter,
    filter,
    () => `${subject()} ${roll.pick(OPERATORS)} ${subject()}`,
    () => `${subject()}[${roll.times(1, 3, inner).join(":")}]`,
    () =>
      `${subject()}.${roll.pick(words("a 0 length constructor __proto__ items() keys() split(',') strip() get('a')"))}`,
    () => `${subject()} is ${roll.pick(CHECKS)}`,
    () => `${inner()} if ${subject()} else ${inner()}`,
    () => `[${roll.times(0, 3, inner)}]`,
    () => `{${inner()}: ${inner()} }`,
  );
}

const anyValue = (roll) => (roll.chance(0.8) ? roll.pick(VALUES) : oddValue(roll));

fuzz(
  "a simple template changes nothing but its variables",
  1000,
  (roll) => ({ template: spoilt(roll, roll.pick(SIMPLE_TEMPLATES), TAGS), value: "{{topic}}$&" }),
  async (input) => {
    const { text } = await compileAndRender(input);
    expect(text).toBe(input.template.trim().replace(/{{\s*[A-Za-z_]\w*\s*}}/g, () => input.value));
  },
);

fuzz(
  "a Jinja template is compiled, checked and rendered, or refused",
  1500,
  (roll) => ({
    syntax: "jinja",
    template: spoilt(roll, roll.pick(JINJA_TEMPLATES), TAGS),
    value: anyValue(roll),
  }),
  async (input) => {
    const { prompt } = await compileAndRender(input);
    await checkPrompt(prompt, { model: findModel(DEFAULT_MODEL), today: "2027-01-01" });
  },
);

fuzz(
  "a Jinja expression never prints JavaScript's own words for a failure",
  3000,
  (roll) => {
    const [first, second] = [expression(roll, roll.pick([1, 1, 2, 3])), expression(roll, 1)];
    const template = roll.pick([
      `> {{ ${first} }}`,
      `> {{ (${first}) | tojson }}`,
      `> {% for x in ${first} %}{{ x }}{{ ${second} }}{% endfor %}`,
    ]);
    return { syntax: "jinja", template, value: anyValue(roll) };
  },
  async (input) => {
    const { text } = await compileAndRender(input);
    if (!/undefined|NaN|<huge>/.test(JSON.stringify(input.value)))
      expect(text).not.toMatch(/\[object |undefined|NaN|Infinity|native code/i);
  },
);

fuzz(
  "a reference reads the same once it is written out",
  3000,
  (roll) =>
    spoilt(roll, roll.pick(["a", "a b@v3", "a@b@v12+0123abcd", "a@production"]), words("@ v + 0 9 f")),
  (text) => expect(parseReference(formatReference(parseReference(text)))).toEqual(parseReference(text)),
);

const DEFINITION = {
  system: "Be brief.\n---\nReally.",
  template: JINJA_TEMPLATES[0],
  messages: [
    { role: "user", text: "2+2?" },
    { role: "assistant", text: "4, {{ topic }}" },
  ],
  syntax: "jinja",
  examples: [{ input: "a: b", output: { c: 1 } }],
  output: OUTPUTS[0],
  maxTokens: 500,
};
const YAML = [
  "---\n",
  "<!-- user -->\n",
  "\n<!-- assistant -->\n",
  "\n<!— assistant —>\n",
  ...words(': - \n \t # &a *a !!binary !!set ? | > " [ { <<: .inf 0o7 ~ %YAML'),
  "\n  ",
];
const load = (text) => new PromptRegistry({ "p@v1.md": text }).get("p");

fuzz(
  "a prompt file is read or refused",
  500,
  (roll) => spoilt(roll, formatPromptFile({ name: "p", definition: DEFINITION }), YAML),
  load,
);

fuzz(
  "a prompt that is written to a file comes back with the same hash",
  500,
  (roll) => {
    const spoil = (text) => spoilt(roll, text, [...YAML, ...ODD_TEXTS]);
    const messages = DEFINITION.messages.map(({ role, text }) => ({ role, text: spoil(text) }));
    const definition = { ...DEFINITION, system: spoil(DEFINITION.system), messages };
    return toJson(repeatedly(roll, 2, definition, mutateValue));
  },
  async (json) => {
    const prompt = await compile(JSON.parse(json));
    if (prompt.definition.output) await compileOutput(prompt.definition.output);
    await expect(load(formatPromptFile(prompt)).then(({ hash }) => hash, String)).resolves.toBe(prompt.hash);
  },
);
