//! What `doctor` asks of every host, beyond the host's own checks.

mod drift;
mod version;

use super::host::{Host, Setup};
use crate::config::context::Context;
use crate::install::checkup::Section;
use crate::install::rivals;

pub fn examine(host: &dyn Host, context: &Context, setup: &Setup) -> anyhow::Result<Vec<Section>> {
    let mut sections = host.examine(context, setup)?;
    let is_installed = sections.iter().any(|section| section.installed);
    let (version, count) = (is_installed.then(|| host.version(context, setup)).flatten(), sections.len());
    for section in &mut sections {
        (section.found, section.is_one_of_several) = (host.is_here(context), count > 1);
        if section.installed {
            version::examine(section, host.about(), version.as_deref());
            rivals::find(context, &host.rival_places(context)).into_iter().for_each(|rival| section.fail(rival));
            let profile = section.path.clone().filter(|_| host.has_profiles());
            drift::examine(section, host, &Context { profile, ..context.clone() });
        }
    }
    Ok(sections)
}
