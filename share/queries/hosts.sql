-- Mean time of the ranks of each host, by what it went to
SELECT host, count(*) AS ranks, avg(compute_s) AS compute_s, avg(mpi_s) AS mpi_s,
       avg(io_s) AS io_s, avg(wait_s) AS wait_s
FROM ranks
GROUP BY host
ORDER BY 3 DESC, host
