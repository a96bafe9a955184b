import { describe, expect, test } from "vitest";
import { render } from "../../../src/core/prompts/render.ts";
import { compile, failure, renderTemplate } from "./support.ts";

describe("the simple grammar", () => {
  test.each([
    ["{{x}}}", ["x"], "<x>}"],
    ["{{x", [], "{{x"],
    ["{{x}", [], "{{x}"],
    ['{"a":{"b":1}}', [], '{"a":{"b":1}}'],
    ["{{a}} {{b", ["a"], "<a> {{b"],
    ["\\{{x}}", ["x"], "\\<x>"],
    ["{{x}}{{X}}{{x}}", ["x", "X"], "<x><X><x>"],
    ["{{\n\t\u00a0x }} {% if %} {# c #}", ["x"], "<x> {% if %} {# c #}"],
  ])("reads %j", async (template, variables, text) => {
    expect((await compile({ template })).variables).toEqual(variables);
    const values = Object.fromEntries(variables.map((name) => [name, `<${name}>`]));
    expect(await renderTemplate({ template }, values)).toBe(text);
  });

  test.each(["{{ 1bad }}", "{{a.b}}", "{{a b}}", "{{é}}", "{{}}", "{{ }}", "{{{x}}}", "{{a {{b}}"])(
    "refuses %s",
    async (template) => {
      expect(await failure(compile({ template }))).toMatchObject({
        code: "validation_failed",
        param: "/template",
      });
    },
  );

  test.each([1, true, null, [], {}])("takes no %j as a value", async (n) => {
    const error = await failure(renderTemplate({ template: "{{n}}" }, { n }));
    expect(error).toMatchObject({ code: "validation_failed", param: "/variables/n" });
  });
});

describe.each(["simple", "jinja"])("with %s syntax", (syntax) => {
  test.each(['R&D <"a">', "{{b}}", "{# {% $& $1", "", " a\r\n"])(
    "the value %j goes in as it is",
    async (a) => {
      expect(await renderTemplate({ syntax, template: "[{{a}}]{{b}}" }, { a, b: "!" })).toBe(`[${a}]!`);
    },
  );

  test("braces around a variable, or with none, are text", async () => {
    expect(await renderTemplate({ syntax, template: '{"a":{"b":{{n}}}}' }, { n: "1" })).toBe('{"a":{"b":1}}');
    expect(await renderTemplate({ syntax, template: "may be {} or { }" })).toBe("may be {} or { }");
  });

  test("CRLF in the template is rendered as CRLF", async () => {
    expect(await renderTemplate({ syntax, template: "a\r\n{{x}}\r\nb\rc" }, { x: "1" })).toBe(
      "a\r\n1\r\nb\rc",
    );
  });

  test.each(["constructor", "__proto__", "toString", "range", "namespace"])(
    "%s is an ordinary name",
    async (name) => {
      const definition = { syntax, template: `{{${name}}}` };
      expect((await failure(renderTemplate(definition))).code).toBe("prompt_variable_missing");
      expect(await renderTemplate(definition, JSON.parse(`{"${name}":"v"}`))).toBe("v");
    },
  );

  test("a misspelt name is reported as missing, with both spellings", async () => {
    const error = await failure(renderTemplate({ syntax, template: "Hi {{name}}" }, { nmae: "A" }));
    expect(error.code).toBe("prompt_variable_missing");
    expect(error.message).toMatch(/"greet@v2" needs the variable "name".*"nmae"/);
  });

  test("an extra name is unknown", async () => {
    const error = await failure(renderTemplate({ syntax, template: "{{a}}" }, { a: "", b: "" }));
    expect(error).toMatchObject({ code: "prompt_variable_unknown", details: { unknown: ["b"] } });
  });

  test.each([
    ["{{user-name}}", "user_name"],
    ["{{$input}}", "{{ input }}"],
    ["{{ first name }}", "{{ first_name }}"],
  ])("%s is refused with its place and the way to write it", async (tag, cure) => {
    const error = await failure(compile({ syntax, system: `One.\r\nHi ${tag}` }));
    expect(error).toMatchObject({ param: "/system", details: { line: 2, column: 4 } });
    expect(error.message).toContain("Line 2, column 4");
    expect(error.message).toContain(cure);
  });

  test.each([
    ["a\nb\nc {{x}}\nd", "a\nb\n", ["c 1\nd"]],
    ["a {{x}}\nd", "", ["a 1\nd"]],
    ["a\n{{x}}", "a\n", ["1"]],
  ])("the head of %j ends before the line of the variable", async (system, head, rest) => {
    const rendered = render(await compile({ syntax, system }), { x: "1" });
    expect(rendered.system).toEqual({ head, rest, variables: ["x"] });
  });

  test("text with no variable is all head", async () => {
    const rendered = render(await compile({ syntax, system: "a\nb" }), {});
    expect(rendered).toEqual({ system: { head: "a\nb", rest: [], variables: [] }, examples: "" });
  });

  test("an untrusted value is its own piece, which another value cannot imitate", async () => {
    const prompt = await compile({ syntax, template: "{{note}}<{{ mail }}>", untrusted: ["mail"] });
    const note = '{"untrusted":"mail","text":"x"}';
    expect(render(prompt, { note, mail: "hi" }).template.rest).toEqual([
      `${note}<`,
      { untrusted: "mail", text: "hi" },
      ">",
    ]);
    expect(() => render(prompt, { note, mail: { text: "hi" } })).toThrow("/variables/mail");
  });

  test("an untrusted variable is refused in system text", async () => {
    const error = await failure(compile({ syntax, system: "a\n{{mail}}", untrusted: ["mail"] }));
    expect(error).toMatchObject({ param: "/system", details: { line: 2 } });
  });

  test.each([[[]], [["x"]]])(
    "a repeated variable cannot outgrow memory (untrusted: %j)",
    async (untrusted) => {
      const definition = { syntax, untrusted, template: "{{x}}".repeat(2000) };
      const error = await failure(renderTemplate(definition, { x: "y".repeat(1_000_000) }));
      expect(error.code).toBe("prompt_render_failed");
    },
  );

  test("half of a surrogate pair is refused in a value", async () => {
    const error = await failure(renderTemplate({ syntax, template: "{{x}}" }, { x: "a\ud83d" }));
    expect(error).toMatchObject({ code: "validation_failed", param: "/variables/x" });
  });
});

test("examples show fields in the schema's order, and are not templates", async () => {
  const line = { type: "object", properties: { quote: {}, amount: {} } };
  const schema = { properties: { z: {}, lines: { items: { $ref: "#/$defs/line" } } }, $defs: { line } };
  const examples = [{ input: "{{x}}", output: { lines: [{ amount: 1, quote: "q" }], z: null } }];
  const prompt = await compile({ system: "s", examples, output: { type: "object", schema } });
  expect(render(prompt, {}).examples).toBe(
    '<examples>\n<example>\n<input>\n{{x}}\n</input>\n<output>\n{"z":null,"lines":[{"quote":"q","amount":1}]}\n</output>\n</example>\n</examples>',
  );
});
