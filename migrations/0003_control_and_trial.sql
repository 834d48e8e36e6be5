-- A held message is 'queued' and a dropped one 'expired', so all that is true of those is true of them.
ALTER TABLE messages ADD COLUMN review TEXT CHECK (review IN ('held', 'approved', 'dropped'));
ALTER TABLE messages ADD COLUMN reviewer TEXT;
ALTER TABLE messages ADD COLUMN reviewed_at INTEGER;

-- Logins that share an address share a message. `messages.user` is one of them, and these are the rest.
CREATE TABLE other_logins (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    user    TEXT NOT NULL,
    PRIMARY KEY (user, message)
) STRICT, WITHOUT ROWID;

CREATE INDEX other_logins_by_message ON other_logins (message);

-- NULL stands for the message's own user.
ALTER TABLE advice ADD COLUMN login TEXT;

-- An exemption covers the jobs that match all that it gives. An empty `user` is anyone.
ALTER TABLE exemptions ADD COLUMN job_name TEXT;
ALTER TABLE exemptions ADD COLUMN account TEXT;
ALTER TABLE exemptions ADD COLUMN cluster TEXT;

-- Addresses that an administrator has seen mail come back from.
CREATE TABLE bounces (
    user      TEXT NOT NULL,
    address   TEXT NOT NULL,
    added_at  INTEGER NOT NULL,
    lifted_at INTEGER
) STRICT;

-- Clusters that the last run to try them could not read.
CREATE TABLE unread (
    cluster  TEXT PRIMARY KEY,
    week     TEXT NOT NULL,
    cause    TEXT NOT NULL,
    tried_at INTEGER NOT NULL
) STRICT;

-- The trial. A person has a row for each finding that their first notice was, or would have been, about.
CREATE TABLE draws (
    user    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    rule    TEXT NOT NULL,
    -- One of the logins that share their address.
    person  TEXT NOT NULL,
    week    TEXT NOT NULL,
    waits   INTEGER NOT NULL,
    -- `holdout` and `holdout_weeks` as they were.
    chance  REAL NOT NULL,
    weeks   INTEGER NOT NULL,
    waste   REAL NOT NULL,
    PRIMARY KEY (user, cluster, rule)
) STRICT, WITHOUT ROWID;

-- Draws follow from this, so that a dry run draws as the real one will.
CREATE TABLE seed (value INTEGER NOT NULL) STRICT;
INSERT INTO seed VALUES (random());

DROP VIEW v_contacts;
CREATE VIEW v_contacts AS
SELECT id, user, week, kind, rules, address,
       CASE WHEN status = 'sending' THEN 'unknown'
            WHEN status = 'queued' AND review = 'held' THEN 'held'
            WHEN review = 'dropped' THEN 'dropped'
            ELSE status END AS status,
       message_id, subject, queued_at, settled_at, reply
FROM messages WHERE audience = 'user';

DROP VIEW v_exemptions;
CREATE VIEW v_exemptions AS
SELECT nullif(user, '') AS user, rule, until, reason, author, added_at, lifted_at, job_name, account, cluster
FROM exemptions;

CREATE VIEW v_reviews AS
SELECT id AS contact_id, user, review AS outcome, reviewer, reviewed_at,
       iif(review = 'dropped', reply, NULL) AS reason
FROM messages WHERE audience = 'user' AND review IN ('approved', 'dropped');

CREATE VIEW v_other_logins AS SELECT message AS contact_id, user FROM other_logins;

CREATE VIEW v_bounces AS SELECT user, address, added_at, lifted_at FROM bounces;

CREATE VIEW v_unread AS SELECT cluster, week, cause, tried_at FROM unread;

CREATE VIEW v_draws AS SELECT user, cluster, rule, person, week, waits, chance, weeks, waste FROM draws;
