// A Worker's D1, queues and prefix gate, served from a process that is not measured. The queues' consumer runs here too.
import worker from "./worker.js";

export * from "./worker.js";

export default {
  queue: worker.queue,

  async fetch(request, env) {
    const { statements, queue, message, options, gate, method, values } = await request.json();
    if (env.STORAGE_MS) await scheduler.wait(env.STORAGE_MS);
    if (gate) return Response.json((await env.PREFIX_GATE.getByName(gate)[method](...values)) ?? null);
    if (queue) return Response.json((await env[queue].send(message, options)) ?? null);
    return Response.json(
      await env.DB.batch(statements.map(({ sql, values }) => env.DB.prepare(sql).bind(...values))),
    );
  },
};
