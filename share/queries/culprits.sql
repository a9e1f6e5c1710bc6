-- From a trace: the ranks that kept others waiting longest (:top)
SELECT w.culprit_rank AS rank, r.host, count(DISTINCT w.rank) AS victims, count(*) AS count,
       sum(w.wait_s) AS wait_s
FROM waits AS w
JOIN ranks AS r ON r.rank = w.culprit_rank AND r.world = w.world
GROUP BY w.world, w.culprit_rank
ORDER BY 5 DESC, 1
LIMIT coalesce(:top, 20)
