//! The boundary with R: it converts columns, errors and interrupts, and nothing else.
//!
//! Every entry point returns its failure as data, and R raises the condition. extendr's own error
//! route uses the message as a printf format, so text from a file would crash R there.

mod analyse;
mod fingerprints;
mod from_r;
mod job;
mod memory;
mod model;
mod parquet;
mod read;
mod report;
mod shield;
mod show;
mod to_r;
mod vectors;

use extendr_api::prelude::*;

extendr_module! {
    mod mpiprof;
    use analyse;
    use fingerprints;
    use job;
    use model;
    use parquet;
    use read;
    use report;
    use show;
}
