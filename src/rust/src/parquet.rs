//! Entry points that write Parquet.

use extendr_api::prelude::*;

extendr_module! {
    mod parquet;
}
