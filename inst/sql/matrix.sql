SELECT sender, receiver, count(*) AS messages, sum(bytes) AS bytes
FROM messages
WHERE send_time IS NOT NULL
GROUP BY sender, receiver
ORDER BY sender, receiver
