-- From a trace: messages between each two hosts, and how long the quickest took
SELECT a.host AS from_host, b.host AS to_host, count(*) AS messages, sum(m.bytes) AS bytes,
       min(m.received_s - m.sent_s) AS least_s, avg(m.received_s - m.sent_s) AS mean_s
FROM messages AS m
JOIN ranks AS a ON a.rank = m.sender AND a.world = m.world
JOIN ranks AS b ON b.rank = m.receiver AND b.world = m.world
GROUP BY 1, 2
ORDER BY 4 DESC, 1, 2
