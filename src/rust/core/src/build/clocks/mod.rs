//! Brings the clocks of the ranks into agreement.
