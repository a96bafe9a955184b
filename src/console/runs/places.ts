import type { Run } from "../../client/index.ts";
import type { Places } from "../hooks/use-kept-pages.ts";

/** The lists of runs that Back returns to. */
export const runPlaces: Places<Run> = new Map();
