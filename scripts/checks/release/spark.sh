# Spark gives the package's own numbers from an exported folder
uses_package=yes

needs() {
  need_programs java:openjdk-17-jre-headless
  need_python_packages duckdb pyspark
}

run() { scripts/test-parquet --spark; }
