import Anthropic from "@anthropic-ai/sdk";
import { describe } from "vitest";
import { conformance } from "./conformance.ts";

describe.skipIf(!process.env.ANTHROPIC_API_KEY)("the real Messages API", () => {
  conformance(() => new Anthropic());
});
