//! Entry points behind the report.

use extendr_api::prelude::*;

extendr_module! {
    mod report;
}
