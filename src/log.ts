/** One line of JSON. `fields` are for ids, codes and counts: never a key, or anything that a caller wrote. */
export function logError(event: string, error: unknown, fields: Record<string, unknown> = {}): void {
  const about = error instanceof Error ? describe(error) : {};
  console.error(JSON.stringify({ level: "error", event, ...fields, ...about }));
}

/**
 * A message can quote a key or a user's text, as a JSON syntax error does, and a stack begins with it.
 * Only storage's messages are kept, and only as far as the first quote mark, where it names a value.
 */
function describe({ name, message, stack = "" }: Error): object {
  const start = stack.indexOf(`${message}\n`);
  const frames = start === -1 ? null : stack.slice(start + message.length).match(/(?<=^\s+at ).*/gm);
  return { error: name, storage: /^(D1_|KV )[^'"`\n]*/.exec(message)?.[0], frames };
}
