//! What a replay gives reason to do in each host.

use squelch_engine::Level;

use super::Outcome;
use super::bill::Basis;
use crate::call::settings::Settings;
use crate::config::keys;
use crate::display::wording::share;
use crate::hosts;

/// A smaller share of the bill is no reason to change anything.
const WORTH_INSTALLING: f64 = 0.01;
/// What a choice must add to that, since it has risks of its own.
const WORTH_CHOOSING: f64 = 0.02;

pub fn can_clear(host: &str) -> bool {
    hosts::named(host).is_some_and(|host| host.why_not_clearing().is_none())
}

/// A sentence for each thing that is worth doing, with its command, or one that says that nothing is.
pub fn for_host(outcome: &Outcome, host: &'static str, settings: &Settings) -> Vec<String> {
    let (basis, bill) = outcome.tally.bills.of_host(host);
    let (careful, lean) = (bill.level_share(0), bill.level_share(1));
    let is_installed = outcome.given.iter().any(|cut| cut.host == host);
    let about = if basis == Basis::Counted { "" } else { "an estimated " };
    let takes = |what: &str, part: f64, flags: &str| {
        format!("{what} would take {about}{} off {host}'s bill: squelch install {host}{flags}", share(part))
    };
    let mut advice = Vec::new();
    if lean - careful >= WORTH_CHOOSING && !(settings.level == Level::Lean && is_installed) {
        advice.push(takes("The lean level", lean, " --level lean"));
    } else if careful >= WORTH_INSTALLING && !is_installed {
        advice.push(takes("Squelch", careful, ""));
    }
    let is_clearing = settings.context.flag(&keys::HISTORY_CLEAR) && is_installed;
    if can_clear(host) && bill.clearing_share() >= WORTH_CHOOSING && !is_clearing {
        advice.push(takes("Clearing old results", bill.clearing_share(), " --clear-old"));
    }
    if advice.is_empty() {
        advice.push(match is_installed {
            true => format!("Squelch is at work in {host}, and no setting would gain you much more there."),
            false => format!("Squelch would gain you little in {host}: {about}{} of the bill.", share(careful)),
        });
    }
    advice
}
