/** Stands in for workerd's `IdentityTransformStream` in Node: bytes in, and a byte stream out. */
globalThis.IdentityTransformStream = class {
  constructor() {
    let output, input;
    this.readable = new ReadableStream({
      type: "bytes",
      start: (controller) => {
        output = controller;
      },
      cancel: (reason) => input.error(reason),
    });
    this.writable = new WritableStream({
      start: (controller) => {
        input = controller;
      },
      // A byte stream takes over the buffer that it is given.
      write: (chunk) => chunk.length > 0 && output.enqueue(new Uint8Array(chunk)),
      close() {
        output.close();
        output.byobRequest?.respond(0);
      },
      abort: (reason) => output.error(reason),
    });
  }
};

ReadableStreamBYOBReader.prototype.readAtLeast = function (min, view) {
  return this.read(view, { min });
};
