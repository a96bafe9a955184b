import type { Answer, RunResult } from "../client/index.ts";

/** Reports the text so far after each piece, and then gives the result. */
export async function follow(answer: Answer, onText: (text: string) => void): Promise<RunResult> {
  let text = "";
  const sink = new WritableStream<string>({
    write(piece) {
      text += piece;
      onText(text);
    },
  });
  // The text stream also fails on a refusal or a cut. The result has those as warnings, and throws the rest.
  const [result] = await Promise.all([answer.result, answer.textStream.pipeTo(sink).catch(() => {})]);
  return result;
}
