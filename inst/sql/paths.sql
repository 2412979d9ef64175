SELECT p.name, count(*) AS calls, sum(s.exclusive_time) AS seconds
FROM states s JOIN paths p ON p.path = s.path
GROUP BY p.name
ORDER BY seconds DESC
