//! Catches the signals meant for the command, and finds out which of them it has had already.
//!
//! A signal does not say whether it was sent to one process or to its whole group. So an idle copy of this process
//! waits in the same group as a witness: what it got too, the command got.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::system::fork;

/// The signals that ask a command to end.
pub const INTERRUPTING: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const OTHERS: [Signal; 5] = [Signal::USR1, Signal::USR2, Signal::ALARM, Signal::ABORT, Signal::WINCH];
/// Time for a sender that signals a process and then its group, as `timeout` does, or that walks a process tree.
const SENDER_TIME: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Process,
    Group,
}

pub struct Signals {
    caught: Vec<(Signal, Arc<AtomicBool>)>,
    /// Becomes readable with each signal, and when a child ends.
    alarm: PipeReader,
    witness: Pid,
    questions: PipeWriter,
    answers: PipeReader,
}

impl Signals {
    /// The witness closes its copy of `files`, and this process gets them back.
    pub fn catch<T>(files: T) -> io::Result<(Self, T)> {
        // Not signal-hook's own socket, on which a sandbox without network forbids sending.
        let (alarm, ringer) = io::pipe()?;
        let mut caught = Vec::new();
        // A signal that the caller ignores, as `nohup` does, stays ignored for the command too.
        for signal in INTERRUPTING.into_iter().chain(OTHERS).filter(|&signal| !is_ignored(signal)) {
            let flag = Arc::<AtomicBool>::default();
            signal_hook::flag::register(signal.as_raw(), flag.clone())?;
            signal_hook::low_level::pipe::register(signal.as_raw(), ringer.try_clone()?)?;
            caught.push((signal, flag));
        }
        signal_hook::low_level::pipe::register(Signal::CHILD.as_raw(), ringer)?;
        let ((asked, questions), (answers, answering)) = (io::pipe()?, io::pipe()?);
        let Some(witness) = fork::split()? else {
            drop((questions, files));
            testify(&caught, asked, answering)
        };
        Ok((Self { caught, alarm, witness, questions, answers }, files))
    }

    /// Call just before the command starts: until then a signal ends this process, as it would have ended the command.
    pub fn obey_early_ones(&self) -> io::Result<()> {
        let mut early = self.caught.iter().filter(|(_, flag)| flag.load(Ordering::SeqCst));
        early.try_for_each(|(signal, _)| signal_hook::low_level::emulate_default_handler(signal.as_raw()))
    }

    /// Waits for a signal, a child's end or the deadline, and gives the signals that have come.
    pub fn wait(&mut self, until: Option<Instant>) -> Vec<(Signal, Target)> {
        if let Ok([true]) = super::readable([Some(self.alarm.as_fd())], until) {
            _ = self.alarm.read(&mut [0; 64]);
        }
        let mut arrived = Vec::new();
        for (index, (signal, flag)) in (0..).zip(&self.caught).filter(|(_, (_, flag))| flag.load(Ordering::SeqCst)) {
            std::thread::sleep(SENDER_TIME);
            let mut answer = [0];
            self.questions.write_all(&[index]).and_then(|()| self.answers.read_exact(&mut answer)).ok();
            flag.store(false, Ordering::SeqCst);
            arrived.push((*signal, if answer == [1] { Target::Group } else { Target::Process }));
        }
        arrived
    }

    /// Ends the witness and collects it, since the first process of a container may never do that.
    pub fn dismiss(self) {
        process::kill_process(self.witness, Signal::KILL).ok();
        rustix::io::retry_on_intr(|| process::waitpid(Some(self.witness), WaitOptions::empty())).ok();
    }
}

fn testify(caught: &[(Signal, Arc<AtomicBool>)], mut asked: PipeReader, mut answering: PipeWriter) -> ! {
    // Under the program's own name, `killall squelch` would look like a signal to the group.
    std::fs::write("/proc/self/comm", "wrap-witness").ok();
    let mut index = [0];
    while asked.read_exact(&mut index).is_ok() {
        answering.write_all(&[caught[usize::from(index[0])].1.swap(false, Ordering::SeqCst).into()]).ok();
    }
    fork::leave()
}

/// Whether this process leads its group. The bare command would then have led it, and could not have left it.
pub fn leads_group() -> bool {
    process::getpgrp() == process::getpid()
}

/// `rustix` has no `sigaction`.
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with a null new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.as_raw(), std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
