-- Chat. D1 orders the turns, and holds their text only until KV can be trusted with it.

CREATE TABLE sessions (
  pk INTEGER PRIMARY KEY,
  account_id TEXT NOT NULL,
  id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  metadata TEXT NOT NULL,
  -- These two set the session's prefix.
  agent_version INTEGER NOT NULL,
  prompt_id TEXT,
  message_count INTEGER NOT NULL DEFAULT 0,
  -- Counts regenerated messages too, so that a message's position is never used again.
  messages_written INTEGER NOT NULL DEFAULT 0,
  preview TEXT,
  -- The running turn's token, when it lapses by this database's clock, and the seq that the turn will take.
  lease TEXT,
  lease_until INTEGER NOT NULL DEFAULT 0,
  lease_seq INTEGER,
  -- The claim of the last message that was sent and never answered.
  unanswered TEXT,
  created_at INTEGER NOT NULL,
  -- In microseconds, and distinct among an agent's sessions, so that it can order and page their list.
  touched INTEGER NOT NULL,
  UNIQUE (account_id, id),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE INDEX sessions_by_agent ON sessions (account_id, agent_id, touched);

CREATE INDEX sessions_by_user ON sessions (account_id, agent_id, user_id, touched);

CREATE INDEX sessions_by_age ON sessions (touched);

CREATE TABLE turns (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  -- From 1, with no gaps.
  seq INTEGER NOT NULL,
  id TEXT NOT NULL,
  answer_id TEXT NOT NULL,
  body_id TEXT NOT NULL,
  -- The body that holds the prefix which this turn ran under.
  setup_id TEXT NOT NULL,
  -- Turns up to this seq were left out of this turn's request, and stay out of the next.
  cut INTEGER NOT NULL,
  -- Of its first message. The answer is its last.
  position INTEGER NOT NULL,
  messages INTEGER NOT NULL,
  tool_results INTEGER NOT NULL,
  images INTEGER NOT NULL,
  large_images INTEGER NOT NULL,
  PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;

CREATE INDEX turns_by_position ON turns (session, position);

CREATE TABLE turn_claims (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  -- A message id, a tool call's id or an idempotency key, which a turn has used.
  claim TEXT NOT NULL,
  seq INTEGER NOT NULL,
  turn_id TEXT NOT NULL,
  -- A digest of the request, which tells a retry from a clash.
  input TEXT NOT NULL,
  PRIMARY KEY (session, claim)
) STRICT, WITHOUT ROWID;

CREATE TABLE bodies (
  -- Names a KV value, which is never changed: the JSON of a turn, or of a prefix.
  id TEXT PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq INTEGER NOT NULL,
  hash TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  -- When it was last sent to KV. Null once it has been read back from there and its parts are gone.
  -- A time well ahead pauses the sweep's move, after KV has refused its writes.
  written_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE INDEX bodies_by_session ON bodies (session, seq);

CREATE INDEX bodies_unswept ON bodies (written_at) WHERE written_at IS NOT NULL;

CREATE TABLE body_parts (
  body_id TEXT NOT NULL REFERENCES bodies ON DELETE CASCADE,
  part INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (body_id, part)
) STRICT;

CREATE TABLE tombstones (
  -- A deleted body that KV may still hold, or be about to.
  body_id TEXT PRIMARY KEY,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX tombstones_by_age ON tombstones (created_at);

CREATE TRIGGER bury AFTER DELETE ON bodies
BEGIN
  INSERT INTO tombstones VALUES (OLD.id, unixepoch() * 1000) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER forget_kept_text AFTER DELETE ON sessions
BEGIN
  UPDATE runs SET text = NULL WHERE account_id = OLD.account_id AND session_id = OLD.id AND text IS NOT NULL;
END;

CREATE TRIGGER forget_late_text AFTER INSERT ON runs WHEN NEW.session_id IS NOT NULL AND NEW.text IS NOT NULL
BEGIN
  -- A run that was queued or parked can arrive after its session has gone.
  UPDATE runs SET text = NULL WHERE seq = NEW.seq
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE account_id = NEW.account_id AND id = NEW.session_id);
END;

CREATE TABLE deleted_sessions (
  -- Kept for a week, so that a repeated delete succeeds while an unknown id does not.
  account_id TEXT NOT NULL,
  id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  deleted_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX deleted_sessions_by_age ON deleted_sessions (deleted_at);
