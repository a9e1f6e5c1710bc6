-- The files whose I/O takes longest (:top)
SELECT path, count(DISTINCT rank) AS ranks, sum(count) AS calls, sum(bytes) AS written_bytes,
       sum(time_s) AS time_s
FROM totals
WHERE path IS NOT NULL
GROUP BY path
ORDER BY 5 DESC, path
LIMIT coalesce(:top, 20)
