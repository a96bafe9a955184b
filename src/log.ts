type Fields = Record<string, string | number | boolean | null | undefined>;

/**
 * One line of JSON. An error's own message can quote a key or a user's text (a JSON syntax error
 * does), so only its kind and its stack frames are logged, and the message only when storage wrote it.
 */
export function logError(event: string, error: unknown, fields: Fields = {}): void {
  const { name, message, stack = "" } = error instanceof Error ? error : new Error();
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^\s+at ).*/gm);
  const storage = /^(D1_|KV )/.test(message) ? message : undefined;
  console.error(JSON.stringify({ level: "error", event, ...fields, error: name, storage, frames }));
}
