-- From a trace: percentiles of each call's duration (:rank)
SELECT call, count(*) AS count, min(duration_s) AS least_s, median(duration_s) AS median_s,
       percentile(duration_s, 99) AS p99_s, max(duration_s) AS most_s
FROM events
WHERE rank BETWEEN coalesce(:rank, 0) AND coalesce(:rank, 1e9)
    AND call NOT LIKE 'start of %' AND call NOT LIKE 'end of %'
GROUP BY call
ORDER BY sum(duration_s) DESC, call
