-- The mean over the most of the ranks' time outside MPI, from MPI_Init to MPI_Finalize.
-- Where those are not logged, a rank is measured from its first call to its last. prof_efficiency()
-- then uses its first and last record, which can lie microseconds further out.
WITH mains AS (
  SELECT rank, min(thread) AS thread FROM states WHERE routine_group = 'MPI' GROUP BY rank
), calls AS (
  SELECT s.* FROM states s JOIN mains m ON m.rank = s.rank AND m.thread = s.thread
), spans AS (
  SELECT rank,
         coalesce(max(CASE WHEN routine IN ('MPI_Init', 'MPI_Init_thread') THEN end_time END),
                  min(start_time)) AS first_time,
         coalesce(min(CASE WHEN routine = 'MPI_Finalize' THEN start_time END),
                  max(end_time)) AS last_time
  FROM calls GROUP BY rank
), ranks AS (
  SELECT p.last_time - p.first_time - sum(
           CASE WHEN c.routine_group <> 'user' AND c.start_time >= p.first_time
                     AND c.end_time <= p.last_time THEN c.exclusive_time ELSE 0 END
         ) AS useful
  FROM calls c JOIN spans p ON p.rank = c.rank
  GROUP BY p.rank, p.first_time, p.last_time
)
SELECT count(*) AS ranks, avg(useful) / max(useful) AS load_balance FROM ranks
