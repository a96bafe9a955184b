import { PreambleError } from "../../core/errors.ts";
import { sleep } from "../sleep.ts";

/** Tries again after each pause, in milliseconds. A refusal of ours is final. */
export async function retrying<Result>(pauses: number[], attempt: () => Promise<Result>): Promise<Result> {
  for (const pause of pauses) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof PreambleError) throw error;
      await sleep(pause);
    }
  }
  return attempt();
}
