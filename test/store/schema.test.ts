import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";
import { schemaSnapshot } from "../../scripts/schema.ts";
import { memoryD1 } from "../support/d1.ts";

const snapshot = readFileSync(new URL("../../schema.sql", import.meta.url), "utf8");

it("has a schema.sql that matches the migrations (npm run schema rewrites it)", () => {
  expect(snapshot).toBe(schemaSnapshot());
});

it("builds the same database from schema.sql as from the migrations", () => {
  const fromSnapshot = new DatabaseSync(":memory:");
  fromSnapshot.exec(snapshot);
  for (const query of [
    "SELECT name, sql FROM sqlite_master ORDER BY name",
    "SELECT id, account_id FROM agents",
  ]) {
    expect(fromSnapshot.prepare(query).all()).toEqual(memoryD1().sqlite.prepare(query).all());
  }
});
