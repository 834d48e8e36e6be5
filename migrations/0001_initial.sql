-- Tables are ours to change. The views, whose names start with v_, are the stable interface.
-- Weeks are written 2026-W51, which sorts in order. Times are epoch seconds.

CREATE TABLE weeks (
    week        TEXT NOT NULL,
    cluster     TEXT NOT NULL,
    status      TEXT NOT NULL CHECK (status IN ('complete', 'partial', 'fused', 'empty')),
    delivery    TEXT NOT NULL,
    cause       TEXT,
    recorded_at INTEGER NOT NULL,
    digested    INTEGER NOT NULL DEFAULT 0,
    summary     TEXT NOT NULL,
    records     TEXT NOT NULL,
    -- The week that it was audited in, which shows whether it was over.
    recorded_in TEXT NOT NULL,
    PRIMARY KEY (week, cluster)
) STRICT;

CREATE TABLE usage (
    week                TEXT NOT NULL,
    cluster             TEXT NOT NULL,
    user                TEXT NOT NULL,
    account             TEXT NOT NULL,
    partition_name      TEXT NOT NULL,
    jobs                INTEGER NOT NULL,
    judged_jobs         INTEGER NOT NULL,
    core_hours          REAL NOT NULL,
    judged_core_hours   REAL NOT NULL,
    cpu_held_hours      REAL NOT NULL,
    cpu_used_hours      REAL NOT NULL,
    gib_hours           REAL NOT NULL,
    gib_held_hours      REAL NOT NULL,
    gib_used_hours      REAL NOT NULL,
    gpu_hours           REAL NOT NULL,
    gpu_held_hours      REAL NOT NULL,
    gpu_used_hours      REAL NOT NULL,
    idle_one_core_hours REAL NOT NULL,
    cost                REAL NOT NULL,
    unused_cost         REAL NOT NULL,
    PRIMARY KEY (week, cluster, user, account, partition_name)
) STRICT, WITHOUT ROWID;

-- Each rule's waste, above the floor or not, as JSON. A rule that lacked its input is absent.
CREATE TABLE standings (
    week    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    user    TEXT NOT NULL,
    waste   TEXT NOT NULL,
    PRIMARY KEY (week, cluster, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE peaks (
    week     TEXT NOT NULL,
    cluster  TEXT NOT NULL,
    user     TEXT NOT NULL,
    families TEXT NOT NULL,
    PRIMARY KEY (week, cluster, user)
) STRICT;

CREATE TABLE findings (
    week    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    user    TEXT NOT NULL,
    rule    TEXT NOT NULL,
    action  TEXT NOT NULL,
    jobs    INTEGER NOT NULL,
    waste   REAL NOT NULL,
    unit    TEXT NOT NULL,
    cost    REAL,
    detail  TEXT NOT NULL,
    PRIMARY KEY (week, cluster, user, rule)
) STRICT;

CREATE TABLE messages (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id TEXT NOT NULL UNIQUE,
    audience   TEXT NOT NULL,
    -- Whom it is about, if one person.
    user       TEXT,
    week       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    rules      TEXT NOT NULL,
    address    TEXT NOT NULL,
    subject    TEXT NOT NULL,
    -- 'sending' is committed before the body goes out. Found later, it means 'unknown'.
    status     TEXT NOT NULL
        CHECK (status IN ('queued', 'sending', 'sent', 'failed', 'unknown', 'expired', 'previewed')),
    -- A message that is not to a user is queued once for each topic and address.
    topic      TEXT,
    -- An owner's copy waits for the user's own message.
    copy_of    INTEGER REFERENCES messages ON DELETE CASCADE,
    queued_at  INTEGER NOT NULL,
    settled_at INTEGER,
    attempts   INTEGER NOT NULL DEFAULT 0,
    reply      TEXT,
    -- An administrator has let mail go to this address again after it failed.
    released   INTEGER NOT NULL DEFAULT 0,
    -- It was once 'unknown', so it may have arrived whatever becomes of a retry.
    doubtful   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (topic, address)
) STRICT;

CREATE UNIQUE INDEX one_message_a_week ON messages (user, week)
    WHERE audience = 'user' AND status IN ('queued', 'sending', 'sent', 'unknown');
CREATE INDEX messages_by_user ON messages (user);
CREATE INDEX messages_by_week ON messages (week);
CREATE INDEX messages_by_status ON messages (status);
CREATE INDEX messages_by_original ON messages (copy_of);

CREATE TABLE bodies (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    text    TEXT NOT NULL,
    raw     BLOB NOT NULL
) STRICT;

CREATE TABLE decisions (
    week      TEXT NOT NULL,
    cluster   TEXT NOT NULL,
    user      TEXT NOT NULL,
    rule      TEXT NOT NULL,
    reason    TEXT NOT NULL,
    message   INTEGER REFERENCES messages ON DELETE SET NULL,
    -- What the case becomes when the message is sent or unknown, as JSON.
    once_sent TEXT,
    PRIMARY KEY (week, cluster, user, rule)
) STRICT, WITHOUT ROWID;

CREATE INDEX decisions_by_message ON decisions (message) WHERE message IS NOT NULL;

CREATE TABLE cases (
    user               TEXT NOT NULL,
    cluster            TEXT NOT NULL,
    rule               TEXT NOT NULL,
    opened             TEXT NOT NULL,
    stage              TEXT NOT NULL,
    since              TEXT NOT NULL,
    last_message       TEXT NOT NULL,
    grace_from         TEXT NOT NULL,
    last_counted       TEXT NOT NULL,
    last_active        TEXT NOT NULL,
    clean_weeks        INTEGER NOT NULL,
    opening_core_hours REAL NOT NULL,
    opening_waste      REAL NOT NULL,
    told_waste         REAL NOT NULL,
    baseline           REAL NOT NULL,
    latest_waste       REAL NOT NULL,
    relapse            INTEGER NOT NULL,
    thanks_due         INTEGER NOT NULL,
    PRIMARY KEY (user, cluster, rule, opened)
) STRICT, WITHOUT ROWID;

-- The figures in a message. They count once it is sent or unknown.
CREATE TABLE advice (
    message      INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    cluster      TEXT NOT NULL,
    stem         TEXT NOT NULL,
    cores        INTEGER,
    mem_bytes    INTEGER,
    time_limit_s INTEGER
) STRICT;

CREATE INDEX advice_by_message ON advice (message);

-- Families that ran short after our advice, and the message that says so.
CREATE TABLE setbacks (
    user    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    stem    TEXT NOT NULL,
    week    TEXT NOT NULL,
    detail  TEXT NOT NULL,
    message INTEGER REFERENCES messages ON DELETE SET NULL,
    PRIMARY KEY (user, cluster, stem, week)
) STRICT;

CREATE TABLE exemptions (
    user      TEXT NOT NULL,
    rule      TEXT,
    until     TEXT,
    reason    TEXT NOT NULL,
    author    TEXT NOT NULL,
    added_at  INTEGER NOT NULL,
    lifted_at INTEGER
) STRICT;

CREATE TABLE notes (
    user     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    text     TEXT NOT NULL,
    author   TEXT NOT NULL,
    added_at INTEGER NOT NULL
) STRICT;

CREATE VIEW v_weeks AS
SELECT week, cluster, status, cause, recorded_at,
       json_extract(summary, '$.users') AS users,
       json_extract(summary, '$.totals.jobs') AS jobs,
       json_extract(summary, '$.totals.core_hours') AS core_hours,
       json_extract(summary, '$.totals.judged_core_hours') AS judged_core_hours
FROM weeks;

CREATE VIEW v_usage AS
SELECT week, cluster, user, account, partition_name, jobs, core_hours, judged_core_hours,
       cpu_held_hours, cpu_used_hours, gib_hours, gib_held_hours, gib_used_hours,
       gpu_hours, gpu_held_hours, gpu_used_hours, cost, unused_cost
FROM usage;

CREATE VIEW v_findings AS
SELECT week, cluster, user, rule, action, jobs, waste, unit, cost FROM findings;

CREATE VIEW v_contacts AS
SELECT id, user, week, kind, rules, address,
       CASE status WHEN 'sending' THEN 'unknown' ELSE status END AS status,
       message_id, subject, queued_at, settled_at, reply
FROM messages WHERE audience = 'user';

CREATE VIEW v_decisions AS
SELECT week, cluster, user, rule, reason, message AS contact_id FROM decisions;

CREATE VIEW v_cases AS
SELECT cluster, user, rule, stage, opened, since, last_message, opening_waste, latest_waste, relapse
FROM cases;

CREATE VIEW v_exemptions AS
SELECT user, rule, until, reason, author, added_at, lifted_at FROM exemptions;

CREATE VIEW v_notes AS
SELECT user, kind, text, author, added_at FROM notes;
