-- The threads that waited longest for a CPU (:top)
WITH threads AS (
    SELECT world, rank, thread, sum(queued_s) AS queued_s, sum(stolen_s) AS stolen_s,
           sum(throttled_s) AS throttled_s, sum(major_faults) AS major_faults
    FROM windows
    GROUP BY world, rank, thread
)
SELECT rank, thread, host, queued_s, stolen_s, throttled_s, major_faults
FROM threads JOIN ranks USING (world, rank)
ORDER BY queued_s + stolen_s DESC, rank, thread
LIMIT coalesce(:top, 20)
