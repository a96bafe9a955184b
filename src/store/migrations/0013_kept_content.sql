-- Set when the whole call and answer went to KV. They are kept for as long as the text of the run is.
ALTER TABLE runs ADD COLUMN has_content INTEGER;

CREATE TRIGGER bury_forgotten_content AFTER UPDATE OF text ON runs
WHEN old.has_content AND old.text IS NOT NULL AND new.text IS NULL BEGIN
  INSERT INTO tombstones VALUES ('runs/' || old.id, unixepoch() * 1000) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER bury_expired_content AFTER DELETE ON runs WHEN old.has_content AND old.text IS NOT NULL BEGIN
  INSERT INTO tombstones VALUES ('runs/' || old.id, unixepoch() * 1000) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER bury_late_content BEFORE INSERT ON runs WHEN new.has_content BEGIN
  -- The row was erased on its way, or gives way to one of the same id that keeps nothing, such as a lost run.
  INSERT INTO tombstones SELECT 'runs/' || new.id, unixepoch() * 1000
  WHERE coalesce((SELECT text IS NULL FROM runs WHERE id = new.id), new.text IS NULL)
  ON CONFLICT DO UPDATE SET created_at = excluded.created_at;
END;
