//! The processes that a wrapped command started, however far down and in whatever process group.

use libc::{c_int, pid_t};

pub struct Family {
    /// Children that this process had before the command, such as the reader of `> >(tee log)`.
    strangers: Vec<pid_t>,
    /// Members seen so far. Where orphans cannot be adopted, only this finds one whose parent has died.
    known: Vec<pid_t>,
}

impl Family {
    /// Call before the command starts.
    pub fn new() -> Self {
        #[cfg(target_os = "linux")]
        // SAFETY: this sets a flag of the process. Orphans then become its children, and so stay findable.
        unsafe {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        }
        let mut family = Self { strangers: Vec::new(), known: Vec::new() };
        if has_children() {
            family.strangers = family.members();
            family.known.clear();
        }
        family
    }

    /// The living members, parents before their children.
    pub fn members(&mut self) -> Vec<pid_t> {
        let processes = processes();
        let this = std::process::id().cast_signed();
        let mut members = vec![this];
        members.extend(self.known.iter().filter(|known| processes.iter().any(|(pid, _)| pid == *known)));
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            for &(pid, _) in processes.iter().filter(|process| process.1 == parent) {
                if !members.contains(&pid) && !self.strangers.contains(&pid) {
                    members.push(pid);
                }
            }
            next += 1;
        }
        self.known = members.split_off(1);
        self.known.clone()
    }
}

pub fn signal(pid: pid_t, signal: c_int) {
    // SAFETY: `kill` takes no pointer. A process that has just gone needs no signal, so its error is no matter.
    unsafe { libc::kill(pid, signal) };
}

fn has_children() -> bool {
    // SAFETY: `waitid` fills the struct, for which all zeros are valid, and with WNOWAIT it reaps nothing.
    unsafe { libc::waitid(libc::P_ALL, 0, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) == 0 }
}

/// Each living process and its parent.
#[cfg(target_os = "linux")]
fn processes() -> Vec<(pid_t, pid_t)> {
    let process = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name before the last parenthesis may hold any bytes.
        let mut fields = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?.split_whitespace();
        (fields.next()? != "Z").then_some((pid, fields.next()?.parse().ok()?))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process).collect()
}

/// Each living process and its parent.
#[cfg(not(target_os = "linux"))]
fn processes() -> Vec<(pid_t, pid_t)> {
    use std::process::{Command, Stdio};

    let mut ps = Command::new("/bin/ps");
    let Ok(mut ps) = ps.args(["-A", "-o", "pid=,ppid=,stat="]).stdout(Stdio::piped()).spawn() else {
        return Vec::new();
    };
    let table = ps.stdout.take().and_then(|out| std::io::read_to_string(out).ok()).unwrap_or_default();
    ps.wait().ok();
    let process = |row: &str| {
        let mut fields = row.split_whitespace();
        let (pid, parent): (pid_t, pid_t) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        (!fields.next()?.starts_with('Z') && pid != ps.id().cast_signed()).then_some((pid, parent))
    };
    table.lines().filter_map(process).collect()
}
