-- The lines in which some ranks spend far longer than others (:top)
WITH shares AS (
    SELECT site, rank, sum(time_s) AS time_s FROM totals GROUP BY site, world, rank
), spreads AS (
    -- Beside a lone max(), a plain column comes from the row that has the maximum.
    SELECT site, count(*) AS ranks, avg(time_s) AS mean_s, max(time_s) AS most_s,
           rank AS slowest_rank
    FROM shares
    GROUP BY site
)
SELECT call, place, ranks, mean_s, most_s, slowest_rank
FROM spreads JOIN sites USING (site)
ORDER BY most_s - mean_s DESC, site
LIMIT coalesce(:top, 20)
