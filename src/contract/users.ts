import { z } from "zod";
import { UserId } from "./common.ts";

export const UserParams = z.object({ userId: UserId.min(1) });
