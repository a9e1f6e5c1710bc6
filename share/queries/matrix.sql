-- Bytes that each rank sent to each other, without collectives
SELECT rank AS sender, peer AS receiver, sum(count) AS calls, sum(bytes) AS bytes
FROM totals
WHERE peer IS NOT NULL AND bytes > 0
GROUP BY rank, peer
ORDER BY 4 DESC, 1, 2
