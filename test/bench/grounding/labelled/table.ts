import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { markdownTable } from "markdown-table";
import { verifyCitations } from "../../../../src/core/grounding/verify.ts";
import { HELD_OUT } from "./held-out.ts";
import { checkLabelled, tally } from "./score.ts";
import { TUNED } from "./tuned.ts";

/** Right values kept beside wrong values passed, for this code and for a checkout of 0.1.0 if one is named. */
export async function labelledTable(checkout) {
  const versions = [
    ["this code", verifyCitations],
    ...(checkout ? [["0.1.0", await releasedVerify(checkout)]] : []),
  ];
  const rows = versions.flatMap(([version, verify]) =>
    Object.entries({ "held out": HELD_OUT, tuned: TUNED }).flatMap(([half, kinds]) => {
      const claims = checkLabelled(kinds, verify);
      const byKind = Object.keys(kinds).map((kind) => [kind, claims.filter((claim) => claim.kind === kind)]);
      return [...byKind, ["all", claims]].map(([kind, some]) => [version, half, kind, ...tally(some)]);
    }),
  );
  return markdownTable([["Version", "Half", "Kind", "Right values kept", "Wrong values passed"], ...rows]);
}

/** 0.1.0 has no `months` or `years`, so such a field is matched as a number, its default there. */
async function releasedVerify(checkout) {
  const released = await import(pathToFileURL(resolve(checkout, "src/library/index.ts")).href);
  return (answer) => {
    const isNew = ["months", "years"].includes(answer.cite.field.match);
    return released.verifyCitations(isNew ? { ...answer, cite: ["field"] } : answer);
  };
}
