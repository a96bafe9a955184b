import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { StreamWriter } from "../../src/api/reply/stream-writer.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function open(format = {}) {
  const writer = new StreamWriter(new AbortController(), format);
  const chunks = [];
  const read = (async () => {
    for await (const chunk of writer.stream) chunks.push(Buffer.from(chunk).toString());
  })();
  const sentAfter = (ms) => vi.advanceTimersByTimeAsync(ms).then(() => chunks);
  return { writer, read, sentAfter };
}

it("sends the first text at once, and a burst behind it as one chunk", async () => {
  const { writer, sentAfter } = open({ prelude: "start" });
  for (const delta of ["a", "b", "c"]) writer.write(delta);
  expect(await sentAfter(0)).toEqual(["start", "a"]);
  expect(await sentAfter(4)).toEqual(["start", "a", "bc"]);
});

it("holds back no delta that comes at a model's pace", async () => {
  const { writer, sentAfter } = open();
  for (const delta of ["a", "b", "c"]) {
    writer.write(delta);
    expect((await sentAfter(0)).at(-1)).toBe(delta);
    await sentAfter(10);
  }
});

it("ends with all that was gathered, and leaves no timer", async () => {
  const { writer, read, sentAfter } = open({ heartbeat: "." });
  for (const delta of ["a", "b"]) writer.write(delta);
  writer.end("z");
  await read;
  expect([await sentAfter(0), vi.getTimerCount()]).toEqual([["a", "bz"], 0]);
});

it("passes on what was gathered before it aborts", async () => {
  const { writer, read, sentAfter } = open();
  for (const delta of ["a", "b"]) writer.write(delta);
  await sentAfter(1);
  writer.abort(new Error("cut"));
  await expect(read).rejects.toThrow("cut");
  expect(await sentAfter(0)).toEqual(["a", "b"]);
});

it("beats only in a silence", async () => {
  const { writer, sentAfter } = open({ heartbeat: "." });
  await sentAfter(500);
  writer.write("a");
  expect(await sentAfter(900)).toEqual(["a"]);
  expect(await sentAfter(700)).toEqual(["a", "."]);
});
