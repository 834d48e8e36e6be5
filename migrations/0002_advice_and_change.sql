-- The whole request that a message gave, and as JSON the one that it was to replace.
ALTER TABLE advice ADD COLUMN nodes INTEGER;
ALTER TABLE advice ADD COLUMN gpus INTEGER;
ALTER TABLE advice ADD COLUMN replaced TEXT;

-- The families that a case's last message was about, as JSON, and whether they have changed since.
ALTER TABLE cases ADD COLUMN about TEXT NOT NULL DEFAULT '[]';
ALTER TABLE cases ADD COLUMN improved INTEGER NOT NULL DEFAULT 0;

-- A message gave advice on a finding's first three families. How much work they did is not on record.
UPDATE cases SET about = (
    SELECT json_group_array(json_object(
        'stem', advice.value ->> 'family',
        'size', json_object(
            'cores', advice.value ->> '$.request.cores',
            'nodes', advice.value ->> '$.request.nodes',
            'gpus', coalesce(advice.value ->> '$.request.gpus', 0),
            'mem_bytes', advice.value ->> '$.request.memory',
            'time_limit_s', advice.value ->> '$.request.time_limit')))
    FROM findings, json_each(findings.detail, '$.advice') AS advice
    WHERE (findings.week, findings.cluster, findings.user, findings.rule)
            = (cases.last_message, cases.cluster, cases.user, cases.rule)
        AND advice.key < 3
);
