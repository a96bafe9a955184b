export interface Reuse {
  summaries: string[];
}

export const NO_REUSE: Reuse = { summaries: [] };
