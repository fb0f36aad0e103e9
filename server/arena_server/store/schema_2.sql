-- A fault has a kind. Format 1 kept only its reason, in the words that version 0.1.0 used.
UPDATE matches SET faults = (
    SELECT json_group_array(json_set(fault, '$.kind', CASE
        WHEN details != '' THEN 'exception'
        WHEN reason GLOB 'took more than * to start' THEN 'slow_start'
        WHEN reason GLOB 'missed the deadline *' OR reason = 'used up its time budget'
            THEN 'deadline'
        WHEN reason GLOB 'used more than its *' THEN 'limit'
        WHEN reason GLOB 'exited with *' OR reason GLOB 'was ended by *' OR reason = 'disconnected'
            THEN 'ended'
        WHEN reason GLOB 'played arm *' OR reason GLOB 'played the point *' THEN 'action'
        WHEN reason GLOB 'held for *' THEN 'hold'
        WHEN reason GLOB 'gave a loss of *' THEN 'loss'
        WHEN reason GLOB 'gave a function *' OR reason GLOB 'gave a coefficient *' THEN 'function'
        WHEN reason GLOB 'left its baseline *' OR reason GLOB 'asked * in settled round *'
            THEN 'memory'
        WHEN reason GLOB 'sent a part at lag *' OR reason GLOB '* parts, but *' THEN 'lag'
        WHEN reason GLOB 'sent a part of *' OR reason GLOB 'sent parts* that add up to *'
            OR reason GLOB 'split a loss into no parts*' THEN 'split'
        WHEN reason GLOB 'planned * numbers, *' OR reason GLOB 'sent a baseline past *'
            THEN 'too_large'
        WHEN reason GLOB 'sent *' OR reason GLOB 'planned *' OR reason GLOB 'a baseline carries *'
            THEN 'protocol'
        ELSE 'gave_up'
    END))
    FROM (
        SELECT
            value AS fault,
            json_extract(value, '$.reason') AS reason,
            json_extract(value, '$.details') AS details
        FROM json_each(matches.faults)
    )
)
WHERE faults IS NOT NULL;
