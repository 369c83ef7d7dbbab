//! Whether a profile's memory can be opened.

use super::embedded::Embedded;
use super::error::Result;
use super::profile::Profile;
use super::setup::{BackendKind, recorded, summary};
use super::store::Store;
use crate::config::context::Context;

/// One line for `doctor`, or `None` if memory is not set up. It contacts no server.
pub fn examine(context: &Context) -> Result<Option<String>> {
    let profile = Profile::outside_hermes(context)?;
    let Some(backend) = recorded(&profile)? else { return Ok(None) };
    Store::open(context, &profile)?;
    if backend == BackendKind::Embedded {
        Embedded::new(&profile.data_dir()).check()?;
    }
    summary(&profile).map(Some)
}
