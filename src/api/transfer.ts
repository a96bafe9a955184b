import { router } from "./route.ts";

export const transfer = router();
