import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Outlet } from "../../src/api/reply/stream-writer.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function open(format = {}) {
  const outlet = new Outlet(new AbortController(), format);
  const chunks = [];
  const read = (async () => {
    for await (const chunk of outlet.stream) chunks.push(Buffer.from(chunk).toString());
  })();
  const sentAfter = (ms) => vi.advanceTimersByTimeAsync(ms).then(() => chunks);
  return { outlet, read, sentAfter };
}

it("sends the first text at once, and a burst behind it as one chunk", async () => {
  const { outlet, sentAfter } = open({ opening: "start" });
  for (const delta of ["a", "b", "c"]) outlet.write(delta);
  expect(await sentAfter(0)).toEqual(["start", "a"]);
  expect(await sentAfter(4)).toEqual(["start", "a", "bc"]);
});

it("holds back no delta that comes at a model's pace", async () => {
  const { outlet, sentAfter } = open();
  for (const delta of ["a", "b", "c"]) {
    outlet.write(delta);
    expect((await sentAfter(0)).at(-1)).toBe(delta);
    await sentAfter(10);
  }
});

it("ends with all that was gathered, and leaves no timer", async () => {
  const { outlet, read, sentAfter } = open({ heartbeat: "." });
  for (const delta of ["a", "b"]) outlet.write(delta);
  outlet.end("z");
  await read;
  expect([await sentAfter(0), vi.getTimerCount()]).toEqual([["a", "bz"], 0]);
});

it("passes on what was gathered before it aborts", async () => {
  const { outlet, read, sentAfter } = open();
  for (const delta of ["a", "b"]) outlet.write(delta);
  await sentAfter(1);
  outlet.abort(new Error("cut"));
  await expect(read).rejects.toThrow("cut");
  expect(await sentAfter(0)).toEqual(["a", "b"]);
});

it("beats only in a silence", async () => {
  const { outlet, sentAfter } = open({ heartbeat: "." });
  await sentAfter(500);
  outlet.write("a");
  expect(await sentAfter(900)).toEqual(["a"]);
  expect(await sentAfter(700)).toEqual(["a", "."]);
});
