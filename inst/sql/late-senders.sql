WITH calls AS (
  -- A call that completes several receives is charged its longest wait, once.
  SELECT r.rank, r.routine,
         max(least(coalesce(s.start_time, m.send_time), r.end_time) - r.start_time) AS wait
  FROM messages m
  JOIN states r ON r.rank = m.receiver AND r.state = m.received_in
  LEFT JOIN states s ON s.rank = m.sender AND s.state = m.sent_in
  WHERE m.send_time IS NOT NULL AND r.end_time IS NOT NULL
    AND r.routine IN ('MPI_Recv', 'MPI_Sendrecv', 'MPI_Sendrecv_replace',
                      'MPI_Recv_c', 'MPI_Sendrecv_c', 'MPI_Sendrecv_replace_c',
                      'MPI_Wait', 'MPI_Waitall', 'MPI_Waitany', 'MPI_Waitsome')
  GROUP BY r.rank, r.state, r.routine
)
SELECT rank, routine, sum(wait) AS seconds
FROM calls
WHERE wait > 0
GROUP BY rank, routine
ORDER BY seconds DESC
