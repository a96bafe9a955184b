/** One claim for each labelled value, with whether `verify` grounded it. */
export function checkLabelled(kinds, verify) {
  return Object.entries(kinds).flatMap(([kind, rows]) =>
    rows.flatMap(([text, match, right, wrong, quote = text]) =>
      [...right, ...wrong].map((value, index) => ({
        kind,
        text,
        value,
        isRight: index < right.length,
        isGrounded: isGrounded(verify, { text, quote, value, match }),
      })),
    ),
  );
}

function isGrounded(verify, { text, quote, value, match }) {
  const { report } = verify({
    value: { field: value },
    citations: [{ field: "field", quote }],
    documents: [{ id: "document", text }],
    cite: { field: { match } },
  });
  return report.fields[0].status === "grounded";
}

/** "Right values kept" and "wrong values passed", as table cells. */
export function tally(claims) {
  return [true, false].map((isRight) => {
    const labelled = claims.filter((claim) => claim.isRight === isRight);
    return `${labelled.filter((claim) => claim.isGrounded).length} of ${labelled.length}`;
  });
}
