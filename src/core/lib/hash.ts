const encoder = new TextEncoder();
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** SHA-256 of the bytes, or of a text's UTF-8, as 64 hex digits. */
export async function sha256(text: string | BufferSource): Promise<string> {
  const bytes = new Uint8Array(
    await crypto.subtle.digest("SHA-256", typeof text === "string" ? encoder.encode(text) : text),
  );
  let hex = "";
  for (const byte of bytes) hex += HEX[byte];
  return hex;
}
