-- From a trace: the work that the end of the job hung on (:top)
SELECT a.place AS from_place, b.place AS to_place, b.call AS to_call, p.time_s, p.mean_s, p.rank
FROM critical_path AS p
LEFT JOIN sites AS a ON a.site = p.from_site
JOIN sites AS b ON b.site = p.to_site
ORDER BY p.time_s DESC, a.site, b.site
LIMIT coalesce(:top, 20)
