-- From a trace: the lines that waited longest, and the lines that they waited for (:top)
SELECT w.kind, w.call, here.place, w.culprit_call, there.place AS culprit_place,
       count(*) AS count, sum(w.wait_s) AS wait_s
FROM waits AS w
JOIN sites AS here ON here.site = w.site
JOIN sites AS there ON there.site = w.culprit_site
GROUP BY w.kind, w.site, w.culprit_site
ORDER BY 7 DESC
LIMIT coalesce(:top, 20)
