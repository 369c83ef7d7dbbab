//! The process that the caller started. It stands for the command: signals go in, and the status comes out.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};

use super::launch;
use super::news::News;
use super::signals::{self, INTERRUPTING, Signals, Target};
use crate::system::fork;
use crate::wrap::{OUTPUT_LOST, Program};

/// How long an interrupted command's result may wait for a caller that does not take it.
const GIVE_UP: Duration = Duration::from_secs(10);

struct Supervisor {
    signals: Signals,
    command: Child,
    reader: Pid,
    news: PipeWriter,
    interruption: Option<(Signal, Target)>,
}

/// Starts the command. In the reading process this returns the command's output and the news of it.
pub fn start(program: &Program, pipe: (PipeReader, PipeWriter)) -> io::Result<(PipeReader, PipeReader)> {
    let (signals, (output, output_end)) = Signals::catch(pipe)?;
    let (heard, mut news) = io::pipe()?;
    let (mut detached, detaching) = io::pipe()?;
    let Some(reader) = fork::split()? else {
        process::setsid().ok();
        return Ok((output, heard));
    };
    drop((output, heard, detaching));
    // This ends when the reader has returned above, and so is out of reach of whatever hits the group.
    detached.read_to_end(&mut Vec::new())?;
    signals.obey_early_ones()?;
    let started = launch::start(program, &output_end);
    drop(output_end);
    match started {
        Ok(command) => Supervisor { signals, command, reader, news, interruption: None }.run(),
        Err(error) => {
            News::NotStarted.send(&mut news);
            process::waitpid(Some(reader), WaitOptions::empty()).ok();
            signals.dismiss();
            Err(error)
        }
    }
}

impl Supervisor {
    fn run(mut self) -> ! {
        let exit = self.await_command();
        let is_delivered = self.await_reader();
        self.signals.dismiss();
        // A shell that got the same Ctrl-C stops its script only if its child dies of it.
        if self.interruption == Some((Signal::INT, Target::Group)) && exit.signal() == Some(Signal::INT.as_raw()) {
            signal_hook::low_level::emulate_default_handler(Signal::INT.as_raw()).ok();
        }
        let code = exit.code().or(exit.signal().map(|signal| 128 + signal)).unwrap_or(1);
        std::process::exit(if code == 0 && !is_delivered { OUTPUT_LOST } else { code })
    }

    fn await_command(&mut self) -> ExitStatus {
        let pid = Pid::from_child(&self.command);
        News::Started(pid).send(&mut self.news);
        loop {
            for (signal, target) in self.next_signals(None) {
                match target {
                    Target::Process => _ = process::kill_process(pid, signal),
                    // There is such a group only if the command has made one, as `timeout` does.
                    Target::Group if signals::leads_group() => _ = process::kill_process_group(pid, signal),
                    Target::Group => {}
                }
            }
            if let Ok(Some(exit)) = self.command.try_wait() {
                News::Exited(exit).send(&mut self.news);
                return exit;
            }
        }
    }

    /// Says whether the reader ended well.
    fn await_reader(&mut self) -> bool {
        let mut deadline = None;
        loop {
            deadline = deadline.or(self.interruption.map(|_| Instant::now() + GIVE_UP));
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                process::kill_process(self.reader, Signal::KILL).ok();
                return false;
            }
            match process::waitpid(Some(self.reader), WaitOptions::NOHANG) {
                Ok(None) => _ = self.next_signals(deadline),
                ended => return ended.is_ok_and(|ended| ended.is_some_and(|(_, end)| end.exit_status() == Some(0))),
            }
        }
    }

    fn next_signals(&mut self, until: Option<Instant>) -> Vec<(Signal, Target)> {
        let arrived = self.signals.wait(until);
        if let (None, Some(&(signal, target))) =
            (self.interruption, arrived.iter().find(|(signal, _)| INTERRUPTING.contains(signal)))
        {
            self.interruption = Some((signal, target));
            News::Interrupted(signal.as_raw()).send(&mut self.news);
        }
        arrived
    }
}
