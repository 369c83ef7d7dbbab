//! The command line of the host that runs a hook, whose flags can overrule its settings files.

/// A host runs a hook through a shell, and may itself have been started by a launcher.
const GENERATIONS: usize = 3;

/// The arguments of the nearest processes above this one. Outside Linux they are split at every space.
/// `None` if they cannot be learnt, as on Windows, and in a sandbox of macOS, where `ps` cannot run.
pub fn arguments() -> Option<Vec<String>> {
    let nearest = describe(std::process::id())?;
    let ancestors = std::iter::successors(Some(nearest), |(parent, _)| describe(*parent)).skip(1).take(GENERATIONS);
    Some(ancestors.flat_map(|(_, arguments)| arguments).collect())
}

/// A process's parent and its own arguments.
fn describe(pid: u32) -> Option<(u32, Vec<String>)> {
    if cfg!(target_os = "linux") {
        let status = std::fs::read(format!("/proc/{pid}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        return Some((parent, String::from_utf8_lossy(&line).split('\0').map(String::from).collect()));
    }
    let ps = std::process::Command::new("/bin/ps").args(["-ww", "-o", "ppid=,args=", "-p", &pid.to_string()]).output();
    let line = ps.ok()?.stdout;
    let line = String::from_utf8_lossy(&line);
    let mut words = line.split_whitespace();
    Some((words.next()?.parse().ok()?, words.map(String::from).collect()))
}
