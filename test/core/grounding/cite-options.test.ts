import { expect, test } from "vitest";
import { compile } from "../output/rig.ts";

async function compiled(name, description, options) {
  const schema = { type: "object", properties: { [name]: { type: ["integer", "null"], description } } };
  return compile(schema, { cite: options ? { [name]: options } : [name] });
}

test.each([
  ["renewal_months", "The renewal.", undefined, "months"],
  ["termYears", "The term.", { match: "days" }, "years"],
  ["notice", "The notice period in calendar days.", { match: "number" }, "days"],
  ["total_cents", "The total.", undefined, "minorUnits"],
  ["total", "The total, in minor units.", undefined, "minorUnits"],
])(
  "%s, described as %j and cited with %j, is advised to match %s",
  async (name, description, options, unit) => {
    expect((await compiled(name, description, options)).advice).toMatchObject([
      { code: "cite_ignores_unit", message: expect.stringContaining(`Set match to "${unit}"`) },
    ]);
  },
);

test.each([
  ["renewal_months", { match: "months" }],
  ["renewal_months", { match: "quote" }],
  ["visits_last_12_months", undefined],
  ["seats", undefined],
])("%s cited with %j gets no advice", async (name, options) => {
  expect((await compiled(name, "As the document gives it.", options)).advice).toEqual([]);
});

test("the model is told a length only if a field sets one", async () => {
  expect((await compiled("seats", "Seats.")).instructions).not.toContain("characters");
  expect((await compiled("seats", "Seats.", { minLength: 20 })).instructions).toContain(
    "20 or more characters",
  );
});
