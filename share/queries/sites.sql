-- The lines whose calls take longest (:top)
SELECT call, place, count, time_s, bytes
FROM sites
WHERE call IS NOT NULL AND count > 0
ORDER BY time_s DESC, site
LIMIT coalesce(:top, 20)
