-- The waits in the blocking collectives in which every member needs all others, by call path.
WITH members AS (
  SELECT s.path, s.start_time, s.end_time,
         max(s.start_time) OVER (PARTITION BY c.communicator, c.sequence) AS last_start
  FROM collectives c
  JOIN states s ON s.rank = c.rank AND s.state = c.state
  WHERE replace(s.routine || '.', '_c.', '.') IN (
    'MPI_Barrier.', 'MPI_Allreduce.', 'MPI_Alltoall.', 'MPI_Allgather.', 'MPI_Allgatherv.',
    'MPI_Reduce_scatter.', 'MPI_Reduce_scatter_block.'
  )
)
SELECT p.name, sum(least(m.last_start, m.end_time) - m.start_time) AS seconds
FROM members m JOIN paths p ON p.path = m.path
WHERE m.last_start > m.start_time AND m.end_time > m.start_time
GROUP BY p.name
ORDER BY seconds DESC
