-- What helps people to find a prompt. None of it is part of a fingerprint, so all of it can be edited.
ALTER TABLE prompts ADD COLUMN description TEXT NOT NULL DEFAULT '';
ALTER TABLE prompts ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';
ALTER TABLE prompt_versions ADD COLUMN note TEXT NOT NULL DEFAULT '';
