/** In place of a key's id, on what the admin key did. That key is not stored. */
export const ADMIN_KEY_ID = "admin";
export const ADMIN_KEY_NAME = "Admin key";
