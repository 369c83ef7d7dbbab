//! Finds text in which a model has begun to repeat itself.
