//! Analyses of the model.
