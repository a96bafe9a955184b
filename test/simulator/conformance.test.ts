import Anthropic from "@anthropic-ai/sdk";
import { afterAll, describe } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { conformance } from "../live/conformance.ts";

const server = await serveSimulator(new Simulator());
afterAll(() => server.close());

describe("the simulator, over HTTP", () => {
  conformance(() => new Anthropic({ apiKey: "key", baseURL: server.url }));
});
