import { router } from "./route.ts";

export const chat = router();
