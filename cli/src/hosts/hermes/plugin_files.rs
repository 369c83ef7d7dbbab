//! The Python shim, as the binary carries it.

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
    ("history.py", include_str!("plugin/history.py")),
    ("hooks.py", include_str!("plugin/hooks.py")),
    ("host.py", include_str!("plugin/host.py")),
    ("memory.py", include_str!("plugin/memory.py")),
    ("startup.py", include_str!("plugin/startup.py")),
];
