"""Usage: parquet-query.py duckdb|pyspark QUERIES EXPORT...

Answers each query in the folder QUERIES for each exported folder, in EXPORT.ENGINE.QUERY.csv.
"""

import csv
import os
import sys
from pathlib import Path

TABLES = ["states", "messages", "collectives", "paths"]


def duckdb_engine():
    import duckdb

    database = duckdb.connect()

    def answer(folder, query):
        for table in TABLES:
            database.read_parquet(f"{folder}/{table}/**/*.parquet").create_view(table)
        result = database.sql(query)
        return result.columns, result.fetchall()

    return answer


def spark_engine():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )

    def answer(folder, query):
        for table in TABLES:
            spark.read.parquet(f"{folder}/{table}").createOrReplaceTempView(table)
        result = spark.sql(query)
        return result.columns, result.collect()

    return answer


def main(engine, queries, *folders):
    answer = {"duckdb": duckdb_engine, "pyspark": spark_engine}[engine]()
    for folder in folders:
        for query in Path(queries).glob("*.sql"):
            columns, rows = answer(folder, query.read_text())
            with open(f"{folder}.{engine}.{query.stem}.csv", "w", encoding="utf-8") as file:
                csv.writer(file).writerows([columns, *rows])


if __name__ == "__main__":
    main(*sys.argv[1:])
