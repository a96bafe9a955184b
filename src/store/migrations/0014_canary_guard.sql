-- When the label last began to split calls between these versions at this share.
ALTER TABLE labels ADD COLUMN canary_since INTEGER;
-- Set while a canary is guarded: when the sweep should next judge it.
ALTER TABLE labels ADD COLUMN guard_due_at INTEGER;

CREATE INDEX labels_guarded ON labels (guard_due_at) WHERE guard_due_at IS NOT NULL;

-- Runs that share this are not independent, although they name no user or session.
ALTER TABLE runs ADD COLUMN sampling_unit TEXT;
