//! The positions of rows in the tables that other tables link to.

use crate::base::id::id;

id! {
    /// A row of a trace's states: one call of a routine on one thread.
    StateId
}

id! {
    /// A call path, which is a row of the call tree.
    PathId
}

id! {
    /// A row of a profile's costs.
    CostId
}

id! {
    /// A call site.
    SiteId
}
