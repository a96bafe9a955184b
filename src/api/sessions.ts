import { router } from "./route.ts";

export const sessions = router();
