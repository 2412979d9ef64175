//! A trace as a folder of Parquet tables.
