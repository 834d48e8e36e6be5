-- Like `still_since`, these times are how long the job had run.

-- From then on it has been idle in every way, and measured in each pass.
ALTER TABLE samples ADD COLUMN sure_since INTEGER NOT NULL DEFAULT 0;
UPDATE samples SET sure_since = ran;
-- A later pass could not measure the job.
ALTER TABLE samples ADD COLUMN was_missed INTEGER NOT NULL DEFAULT 0;
-- It is idle, and its owner has marked it to be kept.
ALTER TABLE samples ADD COLUMN is_kept INTEGER NOT NULL DEFAULT 0;

-- The seconds that the message promised before the site's command. With none, the command never runs.
ALTER TABLE warnings ADD COLUMN grace INTEGER;
-- When the message was first known to have gone out: by this host's clock, and by the job's own.
ALTER TABLE warnings ADD COLUMN received_at INTEGER;
ALTER TABLE warnings ADD COLUMN received_ran INTEGER;

-- The entries of advice that a message gave, as `contacts --json` shows them.
CREATE TABLE given (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    entries TEXT NOT NULL
) STRICT;
