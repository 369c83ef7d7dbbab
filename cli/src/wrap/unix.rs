//! A command on Unix: its output, its status, and the signals meant for it.
//!
//! It stays in this process's group, so the terminal, job control and a host's `killpg` reach it as they would unwrapped.

use std::ffi::OsString;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use libc::{c_int, pid_t};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use squelch_engine::Status;

use super::family::{self, Family};
use super::{Ending, Event};

const PASSED_ON: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// How long output is awaited after the command has exited, from what it left running.
const LINGER: Duration = Duration::from_millis(100);
/// How long the command has for its last words after a signal. Hosts allow about a second before they kill.
const LAST_WORDS: Duration = Duration::from_millis(400);
/// How long it has to clean up, while the result is already out, before it is killed.
const CLEAN_UP: Duration = Duration::from_millis(1500);
/// How long after a signal this process waits for a reader that does not take the result.
const GIVE_UP: Duration = Duration::from_secs(10);
const RECHECK_EVERY: Duration = Duration::from_millis(10);
/// What prints more than this after the command has exited is a flood, not a server worth keeping alive.
const FLOOD_BYTES: usize = 256 * 1024;

/// What the watching thread has seen.
struct Shared {
    pid: pid_t,
    family: Mutex<Family>,
    exit: OnceLock<ExitStatus>,
    /// The first signal, and when it came.
    interruption: OnceLock<(c_int, Instant)>,
}

pub struct Child {
    shared: Arc<Shared>,
    /// `None` once every writer has closed it.
    output: Option<PipeReader>,
    /// Becomes readable whenever `shared` changes.
    news: PipeReader,
    exit_seen_at: Option<Instant>,
    bytes_after_exit: usize,
    /// Once time is up, the bytes that were in the pipe by then and are still to be read.
    last_bytes: Option<usize>,
}

impl Child {
    pub fn spawn(argv: &[OsString]) -> io::Result<Self> {
        // One pipe for both streams keeps them in the order in which they were written.
        let (output, writer) = io::pipe()?;
        let (news, announcer) = io::pipe()?;
        // A signal that the caller ignores, as `nohup` does, stays ignored for the command too.
        let wanted = PASSED_ON.into_iter().filter(|&signal| !is_ignored(signal));
        let wanted: Vec<c_int> = wanted.chain([libc::SIGCHLD]).collect();
        let signals = SignalsInfo::<WithRawSiginfo>::new(&wanted)?;
        // `signals` wakes its reader through a socket, on which a sandbox without network forbids sending.
        let (alarm, ringer) = io::pipe()?;
        for signal in wanted {
            signal_hook::low_level::pipe::register(signal, ringer.try_clone()?)?;
        }
        let family = Mutex::new(Family::new());

        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).stdout(writer.try_clone()?).stderr(writer);
        // SAFETY: the closure makes one system call. It also makes `spawn` use `execvp`, which runs a script without `#!`.
        unsafe { command.pre_exec(die_with_parent) };
        let pid = command.spawn()?.id().cast_signed();

        let shared = Arc::new(Shared { pid, family, exit: OnceLock::new(), interruption: OnceLock::new() });
        let watched = shared.clone();
        thread::Builder::new().spawn(move || watch(&watched, signals, alarm, announcer))?;
        Ok(Self { shared, output: Some(output), news, exit_seen_at: None, bytes_after_exit: 0, last_bytes: None })
    }

    pub fn read(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> io::Result<Event> {
        loop {
            let now = Instant::now();
            let has_exited = self.shared.exit.get().is_some();
            let after_exit = has_exited.then(|| *self.exit_seen_at.get_or_insert(now) + LINGER);
            let time_up =
                after_exit.into_iter().chain(self.shared.interruption.get().map(|(_, at)| *at + LAST_WORDS)).min();
            if time_up.is_some_and(|time_up| now >= time_up) || (has_exited && self.output.is_none()) {
                return self.read_last_bytes(buffer);
            }
            if deadline.is_some_and(|deadline| now >= deadline) {
                return Ok(Event::Timeout);
            }
            let timeout = deadline.into_iter().chain(time_up).min().map(|until| until - now);
            if let (true, Some(output)) = (self.wait(timeout)?, &mut self.output) {
                match output.read(buffer)? {
                    0 => self.output = None,
                    length => {
                        self.bytes_after_exit += if has_exited { length } else { 0 };
                        return Ok(Event::Output(length));
                    }
                }
            }
        }
    }

    /// However slowly this process ran, everything that the command wrote is read; a flood behind it is not.
    fn read_last_bytes(&mut self, buffer: &mut [u8]) -> io::Result<Event> {
        let Some(output) = &mut self.output else { return Ok(Event::End) };
        let left = self.last_bytes.get_or_insert_with(|| waiting_bytes(output));
        let wanted = buffer.len().min(*left);
        let length = if wanted == 0 { 0 } else { output.read(&mut buffer[..wanted])? };
        *left -= length;
        self.bytes_after_exit += length;
        Ok(if length == 0 { Event::End } else { Event::Output(length) })
    }

    /// Waits for news or output, and says whether there is output.
    fn wait(&mut self, timeout: Option<Duration>) -> io::Result<bool> {
        let watched = [self.output.as_ref().map_or(-1, AsRawFd::as_raw_fd), self.news.as_raw_fd()];
        let mut watched = watched.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        let milliseconds = timeout.map_or(-1, |timeout| c_int::try_from(timeout.as_millis() + 1).unwrap_or(c_int::MAX));
        // SAFETY: the pointer and the length describe `watched`.
        if unsafe { libc::poll(watched.as_mut_ptr(), 2, milliseconds) } < 0 {
            let error = io::Error::last_os_error();
            return if error.kind() == ErrorKind::Interrupted { Ok(false) } else { Err(error) };
        }
        if watched[1].revents != 0 {
            self.news.read_exact(&mut [0])?;
        }
        Ok(watched[0].revents != 0)
    }

    pub fn is_interrupted(&self) -> bool {
        self.shared.interruption.get().is_some()
    }

    /// A command that outlasts a signal counts as ended by it, since it is about to be killed.
    pub fn ending(&self) -> Ending {
        let sent = self.shared.interruption.get().map(|&(signal, _)| signal);
        let exit = self.shared.exit.get();
        let fatal = exit.map_or(sent, ExitStatus::signal);
        let status = match (fatal, exit.and_then(ExitStatus::code)) {
            (Some(number), _) => Status::Signal { number, name: signal_name(number) },
            (None, code) => code.map_or(Status::Failed, Status::Exit),
        };
        Ending { status, interrupted_by: sent.filter(|_| sent != fatal).map(signal_name) }
    }

    /// Without an `ending`, the reader has gone: the command gets a closed pipe, as it would unwrapped.
    pub fn finish(mut self, ending: Option<Ending>) -> Status {
        if ending.is_none() {
            self.output = None;
            while self.shared.exit.get().is_none() && self.wait(None).is_ok() {}
        }
        if let Some(&(_, at)) = self.shared.interruption.get() {
            self.shared.end_family(at + CLEAN_UP);
        } else if let Some(output) = self.output.take().filter(|_| self.bytes_after_exit < FLOOD_BYTES) {
            // A server that the command left running would die of SIGPIPE at its next line. `cat` ends when it does.
            Command::new("cat").stdin(output).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").spawn().ok();
        }
        ending.unwrap_or_else(|| self.ending()).status
    }
}

impl Shared {
    fn members(&self) -> Vec<pid_t> {
        let mut members = self.family.lock().unwrap_or_else(PoisonError::into_inner).members();
        // The process table may be out of reach, as in some sandboxes.
        members.extend(Some(self.pid).filter(|pid| self.exit.get().is_none() && !members.contains(pid)));
        members
    }

    /// Waits until nothing of the family is left, and kills what still runs at `deadline`.
    fn end_family(&self, deadline: Instant) {
        // A process that cannot be killed, such as one under `sudo`, is not waited for beyond this.
        let last_try = deadline.max(Instant::now()) + LAST_WORDS;
        while Instant::now() < last_try {
            let members = self.members();
            if members.is_empty() {
                break;
            }
            if Instant::now() >= deadline {
                members.into_iter().for_each(|pid| family::signal(pid, libc::SIGKILL));
            }
            thread::sleep(RECHECK_EVERY);
        }
        self.reap();
    }

    /// Collects the command's status, and that of every adopted orphan. Says whether the command's came now.
    fn reap(&self) -> bool {
        let (mut raw, mut has_exited) = (0, false);
        // SAFETY: `raw` outlives the call.
        while let pid @ 1.. = unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG) } {
            has_exited |= pid == self.pid && self.exit.set(ExitStatus::from_raw(raw)).is_ok();
        }
        has_exited
    }
}

/// Has its own thread, so that a signal is passed on even while the main one is stuck writing.
fn watch(
    shared: &Arc<Shared>,
    mut signals: SignalsInfo<WithRawSiginfo>,
    mut alarm: PipeReader,
    mut announcer: PipeWriter,
) {
    for info in std::iter::from_fn(|| alarm.read_exact(&mut [0]).ok().map(|()| signals.pending())).flatten() {
        let is_news = match info.si_signo {
            libc::SIGCHLD => shared.reap(),
            signal => interrupt(shared, signal, is_from_terminal(&info)),
        };
        if is_news {
            io::Write::write_all(&mut announcer, &[0]).ok();
        }
    }
}

/// Passes a signal on, and says whether it is the first.
fn interrupt(shared: &Arc<Shared>, signal: c_int, is_from_terminal: bool) -> bool {
    let now = Instant::now();
    let is_first = shared.interruption.set((signal, now)).is_ok();
    for pid in shared.members() {
        // SAFETY: neither call takes a pointer.
        let had_it = is_from_terminal && unsafe { libc::getpgid(pid) == libc::getpgrp() };
        if !had_it {
            family::signal(pid, signal);
        }
    }
    if is_first {
        let shared = shared.clone();
        let watchdog = move || {
            thread::sleep(CLEAN_UP);
            shared.end_family(now + CLEAN_UP);
            thread::sleep(GIVE_UP);
            signal_hook::low_level::exit(128 + signal);
        };
        thread::Builder::new().spawn(watchdog).ok();
    }
    is_first
}

/// Ctrl-C goes to the whole group, and many programs take a second one as "skip the clean-up".
fn is_from_terminal(info: &libc::siginfo_t) -> bool {
    // SAFETY: for these signals the field is set, to 0 if the kernel sent them.
    matches!(info.si_signo, libc::SIGINT | libc::SIGQUIT) && unsafe { info.si_pid() } == 0 && info.si_code != 0
}

/// Covers `kill -9` of this process, which cannot be passed on.
fn die_with_parent() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: this sets a flag of the process.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    Ok(())
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with a null new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn waiting_bytes(pipe: &PipeReader) -> usize {
    let mut bytes: c_int = 0;
    // SAFETY: FIONREAD writes one `c_int`.
    unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut bytes) };
    usize::try_from(bytes).unwrap_or(0)
}

fn signal_name(number: c_int) -> String {
    signal_hook::low_level::signal_name(number).map_or_else(|| format!("signal {number}"), String::from)
}

pub fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    Some(size.ws_col.into()).filter(|&columns| columns > 0)
}
