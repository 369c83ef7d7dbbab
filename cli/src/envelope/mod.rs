//! Compacts inside a JSON tool result.
