-- From a trace: the longest single calls (:rank, :top)
WITH slowest AS (
    SELECT rank, thread, start_s, duration_s, peer, bytes AS size, site
    FROM events
    WHERE rank BETWEEN coalesce(:rank, 0) AND coalesce(:rank, 1e9)
    ORDER BY duration_s DESC
    LIMIT coalesce(:top, 20)
)
SELECT rank, thread, call, place, start_s, duration_s, peer, size AS bytes
FROM slowest JOIN sites USING (site)
ORDER BY duration_s DESC, start_s
