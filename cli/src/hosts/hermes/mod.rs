//! The Hermes plugin: a Python shim that forwards events, and the decisions about them.

mod approval;
mod compact;
mod conversation;
mod dispatch;
mod event;
mod firewall;
mod program;
mod recent;
mod rewrite;
mod serve;
pub mod settings;
mod slash;
mod spill;

pub use event::PROTOCOL;
pub use serve::run;
pub use settings::SETTINGS;

/// The files of the plugin's folder, each as its name and text.
pub const PLUGIN_FILES: &[(&str, &str)] = &[
    ("plugin.yaml", include_str!("plugin/plugin.yaml")),
    (
        "__init__.py",
        concat!(
            // The wheel ships the source without this line: it has no manifest to say that it is a plugin too.
            "# Hermes takes a folder for a memory provider if this file mentions register_memory_provider.\n",
            include_str!("plugin/__init__.py"),
        ),
    ),
    ("child.py", include_str!("plugin/child.py")),
    ("hooks.py", include_str!("plugin/hooks.py")),
    ("host.py", include_str!("plugin/host.py")),
    ("memory.py", include_str!("plugin/memory.py")),
];
