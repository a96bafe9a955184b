import { router } from "./route.ts";

export const labels = router();
