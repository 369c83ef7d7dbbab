//! Installs Squelch into a host, and takes it out again.
