import { expect, test } from "vitest";
import { rig, user } from "./rig.ts";

function showing(width, height, bytes = 33) {
  const file = Buffer.alloc(bytes);
  file.write("89504e470d0a1a0a0000000d49484452", "hex");
  file.writeUInt32BE(width, 16);
  file.writeUInt32BE(height, 20);
  const source = { type: "base64", media_type: "image/png", data: file.toString("base64") };
  return [user([{ type: "image", source }])];
}

test.each([
  ["claude-sonnet-5-6", 1000, 1000, 36 * 36],
  ["claude-sonnet-5-6", 3840, 2160, 92 * 52],
  ["claude-sonnet-4-6", 3840, 2160, 52 * 30],
])("%s bills an image of %i by %i as %i tokens", async (model, width, height, tokens) => {
  const { usage } = await rig().create({ model, messages: showing(width, height) });
  expect(usage.input_tokens).toBe(tokens + 6);
});

test.each([
  ["10 MB", showing(1, 1, 7.5 * 2 ** 20 + 1)],
  ["8000 pixels", showing(1, 8001)],
])("refuses an image over %s", async (limit, messages) => {
  await expect(rig().create({ messages })).rejects.toThrow(limit);
});
