import { router } from "./route.ts";

export const audit = router();
