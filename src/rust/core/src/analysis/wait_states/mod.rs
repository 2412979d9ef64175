//! Who waited for whom: the graph of dependencies, and the walks over it.

pub mod critical_path;
pub mod delay_costs;
pub mod graph;
pub mod replay;
pub mod waits;
