// The yardstick for start-up: Preamble's three frameworks, and one route.
import Anthropic from "@anthropic-ai/sdk";
import { OpenAPIHono } from "@hono/zod-openapi";

export default new OpenAPIHono().get("/", (c) => c.text(new Anthropic({ apiKey: "none" }).baseURL));
