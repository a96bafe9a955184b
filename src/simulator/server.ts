import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Simulator } from "./index.ts";

const LOOPBACK = "127.0.0.1";

export interface SimulatorServer {
  url: string;
  close(): Promise<void>;
}

export async function serveSimulator(simulator: Simulator, { port = 0 } = {}): Promise<SimulatorServer> {
  // A scripted drop must reach the caller as a broken socket, where a framework would answer 500.
  const server = createServer((request, response) => {
    relay(simulator, request, response).catch(() => response.destroy());
  });
  // Closing an idle connection races with its reuse, which would be a fault that nobody scripted.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function relay(
  simulator: Simulator,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const caller = new AbortController();
  response.on("close", () => {
    if (!response.writableEnded) caller.abort();
  });
  const reply = await simulator.fetch(`http://${LOOPBACK}:${request.socket.localPort}${request.url}`, {
    method: request.method,
    headers: Object.entries(request.headers).map(([name, value]) => [name, String(value)]),
    body: await text(request),
    signal: caller.signal,
  });
  response.writeHead(reply.status, Object.fromEntries(reply.headers));
  // Each chunk is flushed before the next is read, so that a drop loses nothing sent ahead of it.
  for await (const chunk of reply.body ?? []) await new Promise((resolve) => response.write(chunk, resolve));
  response.end();
}
