# DuckDB gives the package's own numbers from an exported folder
uses_package=yes

needs() { need_python_packages duckdb; }

run() { scripts/test-parquet; }
