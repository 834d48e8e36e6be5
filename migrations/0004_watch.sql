-- The last sample of each running job that is watched. Each pass replaces its cluster's rows.
-- `ran` and the two after it are seconds of the job's own running time.
CREATE TABLE samples (
    cluster           TEXT NOT NULL,
    job               TEXT NOT NULL,
    start             INTEGER NOT NULL,
    ran               INTEGER NOT NULL,
    still_since       INTEGER NOT NULL,
    gpus_unused_since INTEGER NOT NULL,
    cpu_seconds       REAL NOT NULL,
    io_bytes          REAL,
    steps             INTEGER NOT NULL,
    PRIMARY KEY (cluster, job)
) STRICT, WITHOUT ROWID;

-- Each job that a warning was about, in a rehearsal too.
CREATE TABLE warnings (
    id         INTEGER PRIMARY KEY,
    message    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    delivery   TEXT NOT NULL,
    cluster    TEXT NOT NULL,
    job        TEXT NOT NULL,
    start      INTEGER NOT NULL,
    user       TEXT NOT NULL,
    name       TEXT NOT NULL,
    rule       TEXT NOT NULL,
    sign       TEXT NOT NULL,
    cores      INTEGER NOT NULL,
    gpus       INTEGER NOT NULL,
    time_limit INTEGER,
    idle       INTEGER NOT NULL,
    -- The message said that the site's command would follow.
    announced  INTEGER NOT NULL,
    sequel     TEXT NOT NULL,
    seen_at    INTEGER NOT NULL,
    ran        INTEGER NOT NULL,
    ended_at   INTEGER,
    -- These two are committed before the command starts, so it never runs twice.
    command    TEXT,
    command_at INTEGER,
    failure    TEXT,
    -- Whether a message has been queued to tell its owner of the command.
    told       INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX warnings_by_message ON warnings (message);

-- What went wrong in the last pass.
CREATE TABLE watch_faults (fault TEXT NOT NULL) STRICT;

-- Mail about running jobs is beside the one message of a week.
DROP INDEX one_message_a_week;
CREATE UNIQUE INDEX one_message_a_week ON messages (user, week)
    WHERE audience = 'user' AND status IN ('queued', 'sending', 'sent', 'unknown')
        AND kind NOT IN ('warning', 'stopped');

CREATE VIEW v_warnings AS
SELECT message AS contact_id, cluster, job, user, rule, sign, cores, gpus, idle AS idle_s, sequel,
       ended_at, command, command_at, failure
FROM warnings WHERE delivery = 'live';
