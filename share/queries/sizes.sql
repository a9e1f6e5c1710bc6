-- From a trace: calls by the power of two of their bytes (:call)
SELECT call, 1 << CAST(log2(bytes + 0.5) AS INTEGER) AS from_bytes, count(*) AS count,
       sum(bytes) AS bytes, avg(duration_s) AS mean_s
FROM events
WHERE bytes > 0 AND call LIKE coalesce(:call, '%')
GROUP BY 1, 2
ORDER BY 1, 2
