-- Time, count and bytes of each call
SELECT call, count, time_s, round(time_s / sum(time_s) OVER (), 3) AS share, bytes
FROM calls
ORDER BY time_s DESC, call
