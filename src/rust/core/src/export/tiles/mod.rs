//! The levels of detail behind the timeline of a report.
