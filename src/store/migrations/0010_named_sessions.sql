-- A run of the Messages route can name a session that only its caller keeps. Its text is not late, and must stay.

DROP TRIGGER forget_late_text;

CREATE TRIGGER forget_late_text AFTER INSERT ON runs
WHEN NEW.session_id GLOB 'ss_????????????????' AND NEW.text IS NOT NULL BEGIN
  -- A run that was queued can arrive after its session has gone.
  UPDATE runs SET text = NULL WHERE seq = NEW.seq
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE account_id = NEW.account_id AND id = NEW.session_id);
END;
