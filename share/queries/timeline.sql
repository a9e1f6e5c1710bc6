-- From a trace: the calls that begin in each second, or each :step_s (:rank, :call)
SELECT CAST(start_s / coalesce(:step_s, 1) AS INTEGER) * coalesce(:step_s, 1) AS from_s,
       count(*) AS calls, sum(duration_s) AS time_s, sum(bytes) AS bytes
FROM events
WHERE rank BETWEEN coalesce(:rank, 0) AND coalesce(:rank, 1e9) AND call LIKE coalesce(:call, '%')
    AND call NOT LIKE 'start of %' AND call NOT LIKE 'end of %'
GROUP BY 1
ORDER BY 1
