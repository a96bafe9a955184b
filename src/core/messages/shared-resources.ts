import { PreambleError } from "../errors.ts";
import { jsonPointer } from "../lib/json.ts";
import { findMembers, type MessagesBody } from "./body.ts";

const AT_ANY_DEPTH = new Set(["file_id", "previous_message_id"]);
const AT_THE_TOP = ["container", "thread"];

/** Any key in a provider workspace can reach its files, containers, threads and messages, whoever made them. */
export function assertNoSharedResources(body: MessagesBody): void {
  const [nested] = findMembers(body.root, ({ key, value }) => AT_ANY_DEPTH.has(key) && !body.isNull(value));
  const path = nested ?? AT_THE_TOP.filter((key) => body.get(key)).slice(0, 1);
  if (path.length === 0) return;
  throw new PreambleError(
    "forbidden",
    `${path.join(".")} names something that all accounts would share in the provider's workspace, so only the default account may use it. Send the content itself.`,
    { param: jsonPointer(path) },
  );
}
