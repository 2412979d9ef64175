//! The boundary with R.
