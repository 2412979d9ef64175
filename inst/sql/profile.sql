SELECT routine, count(*) AS calls, sum(exclusive_time) AS seconds
FROM states
GROUP BY routine
ORDER BY seconds DESC
