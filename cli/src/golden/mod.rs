//! Recorded outputs and their approved results.
