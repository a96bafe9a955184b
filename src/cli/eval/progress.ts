import { count, oneLine } from "../../eval/format/values.ts";
import { note } from "../output.ts";

export interface Progress {
  advance(): void;
  stop(): void;
}

const LINE_EVERY_MS = 5000;

/** A bar on a terminal, and elsewhere a plain line every few seconds. Both go to standard error. */
export async function showProgress(label: string, total: number): Promise<Progress> {
  let done = 0;
  const status = (): string => `${oneLine(label)}: ${count(done)} of ${count(total)} answered`;
  if (process.stderr.isTTY) {
    const { progress } = await import("@clack/prompts");
    const bar = progress({
      max: total,
      size: 20,
      output: process.stderr,
      withGuide: false,
      indicator: "timer",
    });
    bar.start(status());
    // Clack reads the keyboard itself, and would exit on Ctrl-C without waiting for calls that are paid for.
    if (process.stdin.isTTY) process.stdin.setRawMode(false);
    process.stdin.pause();
    return {
      advance() {
        done++;
        bar.advance(1, status());
      },
      stop: bar.clear,
    };
  }
  let shownAt = Date.now();
  note(status());
  return {
    advance() {
      if (++done < total && Date.now() - shownAt < LINE_EVERY_MS) return;
      shownAt = Date.now();
      note(status());
    },
    stop() {},
  };
}
