/** A stream on its way to the caller, and a copy of it for metering. */
export interface Tap {
  forCaller: ReadableStream<Uint8Array>;
  copy: ReadableStream<Uint8Array>;
  /** True once the copy comes in large pieces. A silence in it then says nothing of the provider. */
  isBatching(): boolean;
}

/** A short answer is read as it comes, since a second pipe would cost more than it saves. */
const UNBATCHED_BYTES = 2048;
const BATCH_BYTES = 16_384;

/**
 * The runtime moves the caller's bytes without running JavaScript for each event, which saves a third of a stream's
 * CPU. The copy is prompt until `mayBatch` says that its timing no longer matters.
 */
export function tapStream(stream: ReadableStream<Uint8Array>, mayBatch: () => boolean): Tap {
  const [theirs, ours] = stream.tee();
  let isBatching = false;

  async function* copy(): AsyncGenerator<Uint8Array> {
    const reader = ours.getReader();
    for (let bytes = 0; bytes < UNBATCHED_BYTES || !mayBatch(); ) {
      const { value } = await reader.read();
      if (!value) return;
      bytes += value.length;
      yield value;
    }
    reader.releaseLock();
    isBatching = true;
    yield* inBatches(ours);
  }

  return {
    // Without a pipe of its own, a branch of a tee hides the caller's hang-up from the request's signal.
    forCaller: theirs.pipeThrough(new IdentityTransformStream()),
    copy: pulledFrom(copy()),
    isBatching: () => isBatching,
  };
}

/** A large read straight from a tee would hold back its other branch too, so the bytes pass through a pipe first. */
async function* inBatches(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new IdentityTransformStream();
  // After a break the pipe is closed and not aborted, so that the last, partial batch is still metered.
  const piped = stream.pipeTo(writable, { preventAbort: true });
  piped.catch(() => writable.close()).catch(() => {});
  const reader = readable.getReader({ mode: "byob" });
  for (let done = false; !done; ) {
    const batch = await reader.readAtLeast(BATCH_BYTES, new Uint8Array(2 * BATCH_BYTES));
    if (batch.value?.length) yield batch.value;
    done = batch.done;
  }
  await piped;
}

/** It reads nothing ahead, so each piece has been metered before the next is asked for. */
function pulledFrom(pieces: AsyncGenerator<Uint8Array>): ReadableStream<Uint8Array> {
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const next = await pieces.next();
    if (next.done) controller.close();
    else controller.enqueue(next.value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
