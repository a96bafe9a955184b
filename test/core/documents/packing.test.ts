import { deflateSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { unpackedSize } from "../../../src/core/documents/pdf/unpacked-size.ts";
import { readDocuments } from "../../../src/core/documents/read-documents.ts";
import { lines, pdf } from "../../support/files.ts";

const MIB = 2 ** 20;
const read = async (document) => (await readDocuments([document]))[0];

function ascii85(bytes) {
  const padded = Buffer.concat([bytes, Buffer.alloc(3)]);
  let text = "";
  for (let at = 0; at < bytes.length; at += 4) {
    const digits = [4, 3, 2, 1, 0].map(
      (power) => 33 + (Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85),
    );
    text += String.fromCharCode(...digits.slice(0, bytes.length - at + 1)).replace("!!!!!", "z");
  }
  return Buffer.from(`${text.replace(/.{72}/g, "$&\n")}~>`);
}

function lzw(bytes) {
  const table = new Map();
  let bits = "";
  function write(code) {
    bits += code.toString(2).padStart((258 + table.size).toString(2).length, "0");
  }
  write(256);
  let code = bytes[0];
  for (let at = 1; at < bytes.length; at++) {
    const key = code * 256 + bytes[at];
    const known = table.get(key);
    if (!known) {
      write(code);
      table.set(key, 258 + table.size);
      if (table.size === 3830) {
        write(256);
        table.clear();
      }
    }
    code = known ?? bytes[at];
  }
  write(code);
  return Buffer.from(bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2)));
}

function runLength(bytes) {
  const packed = [];
  for (let at = 0; at < bytes.length; at += 128) {
    const piece = bytes.subarray(at, at + 128);
    if (piece.equals(Buffer.alloc(128, piece[0]))) packed.push(129, piece[0]);
    else packed.push(piece.length - 1, ...piece);
  }
  return Buffer.from([...packed, 128]);
}

describe.each([
  ["/Fl", deflateSync],
  ["/LZWDecode", lzw],
  ["/RunLengthDecode", runLength],
  ["[/ASCII85Decode /FlateDecode]", (bytes) => ascii85(deflateSync(bytes))],
  ["[/ASCIIHexDecode /FlateDecode]", (bytes) => Buffer.from(`${deflateSync(bytes).toString("hex")}>`)],
  ["[/FlateDecode /FlateDecode]", (bytes) => deflateSync(deflateSync(bytes))],
])("a page packed as %s", (filter, pack) => {
  it("is read, and measured to the byte", async () => {
    const squares = Array.from({ length: 4000 }, (_, n) => n * n).join(" ");
    const draw = Buffer.from(`%${squares}\n${" ".repeat(999)}${lines("Rent is due.")}`);
    expect((await read(pdf([{ filter, packed: pack(draw) }]))).text).toBe("Rent is due.\n\f");
    expect(unpackedSize(`/Filter ${filter}`, pack(draw))).toBe(draw.length);
  });

  it("is refused past the limit", async () => {
    const packed = pack(Buffer.alloc(16 * MIB + 1, " "));
    await expect(read(pdf([{ filter, packed }]))).rejects.toThrow("limit of 16 MiB");
  });
});

it("refuses a stream that it cannot measure, and leaves a thumbnail alone", async () => {
  const page = { filter: "[/LZWDecode /FlateDecode]", packed: lzw(deflateSync(lines("Rent"))) };
  await expect(read(pdf([page]))).rejects.toThrow("packed as LZWDecode, FlateDecode");
  expect(unpackedSize("/Filter [/ASCII85Decode /DCTDecode]", Buffer.from("z9jqo^Bl~>"))).toBe(9);
});

describe("a PDF with only an owner's password", () => {
  const guarded = (pages, extra) => pdf(pages, { isProtected: true, extra });

  it("is read, whatever its filters", async () => {
    const long = Buffer.from(`%${Array.from({ length: 300 }, (_, n) => n)}\n${lines("Two.")}`);
    const file = guarded(["One.", { filter: "/LZWDecode", packed: lzw(long) }]);
    expect(await read(file)).toMatchObject({ text: "One.\n\fTwo.\n\f", pages: 2 });
  });

  it("does not have the operators of a large drawing listed", async () => {
    const clips = { draw: "0 0 612 792 re W n\n".repeat(60_000) };
    const file = guarded(["Typed. ".repeat(15).concat("\n").repeat(3), clips]);
    expect((await read({ ...file, visual: false })).scannedPages).toEqual([2]);
  });

  it.each([
    ["unpacks too far", () => guarded([{ draw: " ".repeat(17 * MIB) }]), "limit of 16 MiB"],
    [
      "has a broken page",
      () => guarded(["One.", { packed: deflateSync(lines("Two.")).fill(0xff, 2, 10) }]),
      "is damaged",
    ],
    ["is too large to copy", () => guarded(["One."], [`(${"x".repeat(5 * MIB)})`]), "limit of 5 MiB"],
  ])("is refused if it %s", async (_, make, message) => {
    await expect(read(make())).rejects.toThrow(message);
  });
});
