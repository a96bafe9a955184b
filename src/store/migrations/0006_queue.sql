-- The summaries of the cache planner now have one writer, so they need no version to detect a race.

ALTER TABLE reuse DROP COLUMN version;
