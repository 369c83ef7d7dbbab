//! The Hermes plugin.

pub const SETTINGS: &[&crate::config::Setting] = &[];

/// The files of the plugin's folder, each as its name and text.
pub const PLUGIN_FILES: &[(&str, &str)] = &[];

/// Answers one event from stdin, or with `serve` one for each line until stdin closes.
pub fn run(_context: &crate::context::Context, _serve: bool) -> anyhow::Result<()> {
    Ok(())
}
