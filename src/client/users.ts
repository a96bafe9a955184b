import { type Http, path, type RequestOptions } from "./http.ts";

export function users(http: Http) {
  return {
    /** Erases a user for good. `finished` is false while the deployment works through a very large one. */
    async delete(userId: string, options?: RequestOptions): Promise<{ finished: boolean }> {
      const { status } = await http.send("DELETE", path`/v1/users/${userId}`, options);
      return { finished: status === 204 };
    },
  };
}
