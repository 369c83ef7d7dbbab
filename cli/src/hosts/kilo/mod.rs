//! Kilo CLI is a fork of OpenCode, and runs the same plugin. Unlike OpenCode, it asks before a command by default.

use super::host::About;
use super::host_files::{bare_mode, project_folders};
use super::opencode::{self, OPENCODE, transcript};
use super::plugin::Plugin;
use crate::install::rivals::Place;
use crate::transcript::{DatabaseFormat, Reader};

const NAME: &str = "kilo";

pub const KILO: Plugin = Plugin {
    name: NAME,
    about: About { title: "Kilo CLI", program: NAME, oldest: "7.7.7" },
    folder: |context| opencode::folder(context, NAME),
    source: concat!("const UNLISTED = \"ask\";\n", include_str!("../opencode/plugin.js")),
    transcripts: &Reader {
        host: NAME,
        places: |context| transcript::databases(context, NAME),
        // What it exports cannot be told from OpenCode's.
        json: None,
        database: Some(DatabaseFormat {
            tables: &["session", "message", "part", "kilo_board"],
            read: transcript::read_database,
        }),
        ..transcript::READER
    },
    rival_places: |context| {
        // rtk gets in by a rule that tells the model to use it.
        let rules = project_folders(context).into_iter().map(|project| Place::Folder(project.join(".kilocode/rules")));
        rules.chain(opencode::rival_places(context, NAME)).collect()
    },
    obstacle: |context| bare_mode(context, &["KILO_PURE"]),
    ..OPENCODE
};
