import { once } from "node:events";

const MEGABYTE = 2 ** 20;

/** Call before the runtime starts. Its inspector cannot collect garbage unless `gc` is exposed. */
export function setEngineFlags(...flags) {
  process.env.MINIFLARE_WORKERD_V8_FLAGS = ["--expose-gc", ...flags].join(" ");
}

/** Reads the Worker's memory, which the local runtime does not limit. It needs `inspectorPort` set. */
export async function inspect(runtime) {
  const { host } = await runtime.getInspectorURL();
  const targets = await (await fetch(`http://${host}/json`)).json();
  const socket = new WebSocket(targets.find(({ id }) => id.startsWith("core:user:")).webSocketDebuggerUrl);
  await once(socket, "open");

  const waiting = new Map();
  let lastId = 0;
  const chunks = [];
  let contextId;
  socket.addEventListener("message", ({ data }) => {
    const { id, result, error, params } = JSON.parse(data);
    contextId ??= params?.context?.id;
    if (params?.chunk) chunks.push(params.chunk);
    if (error || result?.exceptionDetails) waiting.get(id)?.reject(new Error(data));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  });
  socket.addEventListener("close", () => {
    for (const { reject } of waiting.values()) reject(new Error("The runtime stopped."));
  });
  function ask(method, params) {
    if (socket.readyState !== WebSocket.OPEN) throw new Error("The runtime stopped.");
    waiting.set(++lastId, Promise.withResolvers());
    socket.send(JSON.stringify({ id: lastId, method, params }));
    return waiting.get(lastId).promise;
  }

  await ask("Runtime.enable");
  // While it is enabled, the inspector keeps every line that the Worker logs.
  await ask("Runtime.disable");

  /** Megabytes of objects, and of the buffers and strings that they hold outside the heap. Garbage counts. */
  async function used() {
    const { usedSize, embedderHeapUsedSize, backingStorageSize } = await ask("Runtime.getHeapUsage");
    return (usedSize + embedderHeapUsedSize + backingStorageSize) / MEGABYTE;
  }
  return {
    used,
    async live() {
      await ask("Runtime.evaluate", { expression: "gc(); gc()", contextId });
      return used();
    },
    async snapshot() {
      await ask("HeapProfiler.takeHeapSnapshot");
      return chunks.splice(0).join("");
    },
    close: () => socket.close(),
  };
}
