import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { answerTo } from "./calls.ts";

/** Several times what the slowest honest call takes. */
const HUNG_MS = 60_000;
/** A turn whose caller left ends at the provider's next delta, or after its idle timeout. */
const BUSY_MS = 15_000;
const TURNS = 6;
const AGENT = "/v1/agents/default";
const EXPECTED =
  /^(provider_(rate_limited|overloaded|timeout|stream_failed)|service_unavailable|session_busy|aborted|left)$/;

/** Makes one call and reads it as planned. It sets `call.outcome`, and returns any new session's address. */
async function perform({ send, calls, tight }, key, call, path, accept, body) {
  const leaving = new AbortController();
  const deadline = AbortSignal.timeout(HUNG_MS);
  const startedAt = Date.now();
  const seen = { text: "", outcome: accept === "text/plain" ? "succeeded" : "unfinished" };
  let location;
  if (call.reader === "leaves at once") setTimeout(() => leaving.abort(), call.strikesAfter * 3);
  try {
    const signal = AbortSignal.any([leaving.signal, deadline]);
    const response = await send(
      "POST",
      path,
      { ...body, metadata: { call: call.number } },
      { key, headers: { accept }, signal },
    );
    location = response.headers.get("location");
    if (response.ok) await read(response, call, seen, leaving);
    else seen.outcome = (await response.json()).error.code;
  } catch {
    seen.outcome = deadline.aborted
      ? "hung"
      : leaving.signal.aborted
        ? "left"
        : accept === "text/plain"
          ? "aborted"
          : "broken";
  }

  Object.assign(call, { outcome: seen.outcome, costUsd: seen.costUsd, ms: Date.now() - startedAt });
  const expected = answerTo(call);
  if (seen.outcome === "hung") calls.fault("hung request", call);
  else if (!expected.startsWith(seen.text)) calls.fault("wrong answer", call, seen.text.slice(0, 80));
  else if (seen.outcome === "succeeded") {
    if (seen.text !== expected || call.provider.always)
      calls.fault("wrong answer", call, "ended like a success");
  } else if (/^spend_limit_(reached|busy)$/.test(seen.outcome)) {
    if (key !== tight.key) calls.fault("unexpected error", call, seen.outcome);
  } else if (!EXPECTED.test(seen.outcome)) calls.fault("unexpected error", call, seen.outcome);
  else if (/^(provider_|aborted)/.test(seen.outcome) && !call.provider.always)
    calls.fault("unexpected error", call, seen.outcome);
  return location;
}

async function read(response, call, seen, leaving) {
  const events = createParser({
    onEvent({ data }) {
      const event = data === "[DONE]" ? {} : JSON.parse(data);
      if (event.type === "text-delta") seen.text += event.delta;
      if (event.type === "data-ba-error") seen.outcome = event.data.code;
      if (event.type === "finish")
        Object.assign(seen, { outcome: "succeeded", costUsd: event.messageMetadata.result.costUsd });
    },
  });
  const isPlain = response.headers.get("content-type").startsWith("text/plain");
  let chunks = 0;
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    if (isPlain) seen.text += chunk;
    else events.feed(chunk);
    if (call.reader === "reads slowly" && ++chunks % 8 === 1) await sleep(4000);
    if (call.reader === "leaves part way" && ++chunks >= call.strikesAfter) leaving.abort();
  }
}

/** A failure is followed by a pause, as a real caller's would be. */
const rest = ({ outcome }) => (outcome === "succeeded" ? undefined : sleep(500));

export async function generate(soak, key, accept) {
  const call = soak.calls.plan("generation");
  await perform(soak, key, call, `${AGENT}/generation`, accept, {
    promptId: "soak",
    variables: { call: `Call ${call.number}.` },
  });
  await rest(call);
}

/** One session of several turns, whose transcript is checked when the run is over. */
export async function converse(soak, key) {
  const session = { path: undefined, confirmed: [] };
  soak.sessions.push(session);
  let freeAt = Date.now();
  // A session that stays busy is left as it is, so that its lease is still there to be counted.
  while (session.confirmed.length < TURNS && Date.now() < Math.min(soak.endsAt, freeAt + BUSY_MS)) {
    const call = soak.calls.plan("chat", session.confirmed);
    const message = {
      id: `m${call.number}`,
      role: "user",
      parts: [{ type: "text", text: `Call ${call.number}.` }],
    };
    const location = await perform(
      soak,
      key,
      call,
      session.path ?? `${AGENT}/sessions`,
      "text/event-stream",
      {
        message,
      },
    );
    session.path ??= location ?? undefined;
    if (call.outcome === "succeeded") session.confirmed.push(call.number);
    if (call.outcome !== "session_busy") freeAt = Date.now();
    await rest(call);
  }
}
