use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::{STORE, files_below, id_in, record_path, store};
use crate::reduce::{ERROR, log, metadata};
use crate::support::{BINARY, Run, Sandbox, feed};

const DAY: u64 = 24 * 60 * 60;

fn age(sandbox: &Sandbox, id: &str, seconds: u64) {
    File::open(record_path(sandbox, id))
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

fn store_after(sandbox: &Sandbox, shell: &str) -> Run {
    let script =
        format!("{shell}; exec \"$0\" wrap --store --host-shows 9000 --owner me --metadata --command make cat");
    feed(sandbox.program("sh").args(["-c", &script, BINARY]), log(900)).ok()
}

#[test]
fn everything_is_private_under_any_umask() {
    for umask in ["000", "277"] {
        let sandbox = Sandbox::default();
        id_in(&store_after(&sandbox, &format!("umask {umask}")).stdout);
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let files = files_below(&sandbox.home().join(".local"));
        assert!(files.len() >= 4, "{files:?}");
        for file in files {
            assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{}", file.display());
        }
    }
}

#[test]
fn where_the_host_would_cut_too_a_disk_that_takes_nothing_costs_only_the_hint() {
    for fault in ["ulimit -f 0", "ulimit -f 8", "touch .local", "export SQUELCH_EVIDENCE_MAX_STORE_MB=0"] {
        let sandbox = Sandbox::default();
        let run = store_after(&sandbox, fault);
        assert!(
            run.stdout.contains(ERROR) && run.stdout.len() <= 4000 && !run.stdout.contains("ev_"),
            "{fault}: {run:?}"
        );
        assert!(run.stderr.contains("squelch: the full text was not stored: "));
        assert_eq!(metadata(&run)["evidence"]["stored"], false);
        assert!(files_below(&sandbox.home().join(STORE)).iter().all(|file| file.ends_with(".usage")), "{fault}");
    }
}

#[test]
fn links_are_never_followed() {
    let sandbox = Sandbox::default();
    let (id, victim) = (store(&sandbox, &log(900)), sandbox.write("victim", "mine"));
    fs::remove_file(record_path(&sandbox, &id)).unwrap();
    symlink(&victim, record_path(&sandbox, &id)).unwrap();
    assert!(sandbox.run(&["cat", &id], "").stderr.contains("is a symlink"));
    assert_eq!(sandbox.run(&["artifacts", "verify"], "").stdout, format!("{id} error reason=symlink\n"));
    store(&sandbox, &log(900));

    symlink(&victim, sandbox.home().join(STORE).join(format!("{id}.owners"))).unwrap();
    assert!(!store_after(&sandbox, ":").stdout.contains("ev_"));
    assert_eq!(fs::read_to_string(victim).unwrap(), "mine");

    symlink(STORE, sandbox.home().join("link")).unwrap();
    for folder in ["link", "link/"] {
        let run = sandbox.run(&["reduce", "--store", "--artifact-dir", folder], log(901)).ok();
        assert!(!run.stdout.contains("ev_") && run.stderr.contains("is a symlink"), "{run:?}");
    }
}

#[test]
fn concurrent_writers_lose_nothing() {
    let sandbox = Sandbox::default();
    let ids: Vec<String> = std::thread::scope(|scope| {
        let sandbox = &sandbox;
        let write = |writer: usize| {
            let args = [
                "wrap",
                "--hermes-home",
                ".",
                "--store",
                "--owner",
                &format!("owner {writer}"),
                "--command",
                "make",
                "cat",
            ];
            id_in(&sandbox.run(&args, log(200 + writer % 16)).ok().stdout)
        };
        let writers: Vec<_> = (0..32).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    let verified = sandbox.run(&["artifacts", "verify", "--hermes-home", "."], "").ok().stdout;
    assert_eq!((verified.lines().count(), verified.matches(" ok reason=ok").count()), (16, 16));
    for (writer, id) in ids.iter().enumerate() {
        let status =
            squelch::evidence::status(&super::tools::profile(&sandbox), Some(&format!("owner {writer}"))).unwrap();
        assert!(status.contains("1 record,") && status.contains(id), "{status}");
    }
}

#[test]
fn a_writer_killed_mid_write_leaves_a_store_that_heals() {
    let sandbox = Sandbox::default();
    let earlier = store(&sandbox, &log(900));
    let is_writing =
        || files_below(&sandbox.home().join(STORE)).iter().any(|file| file.extension().is_some_and(|end| end == "tmp"));
    sandbox.write("big.log", log(200) + &"x".repeat(1_000_000));
    // The moment is short, so a try may miss it; the store must be sound either way.
    for _ in 0..5 {
        let mut writer = sandbox.command(&["reduce", "--store", "big.log"]).stdout(Stdio::null()).spawn().unwrap();
        while !is_writing() && writer.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        writer.kill().unwrap();
        writer.wait().unwrap();
        if is_writing() {
            break;
        }
    }
    sandbox.write(&format!("{STORE}/.squelch.abc123.tmp"), "half a rec");
    let owners = sandbox.write(&format!("{STORE}/ev_0123456789abcdef.owners"), "");
    let verified = sandbox.run(&["artifacts", "verify"], "").ok().stdout;
    assert!(verified.contains("ok reason=stale_temp_removed") && verified.contains(&format!("{earlier} ok")));
    assert!(!is_writing() && !owners.exists());
    store(&sandbox, &log(901));
}

#[test]
fn records_expire_after_thirty_days() {
    let sandbox = Sandbox::default();
    let (old, young) = (store(&sandbox, &log(900)), store(&sandbox, &log(901)));
    age(&sandbox, &old, 30 * DAY + 1);
    age(&sandbox, &young, 30 * DAY - 3600);
    assert!(sandbox.run(&["cat", &old], "").stderr.contains("has expired after 30 days"));
    feed(sandbox.command(&["cat", &old]).env("SQUELCH_EVIDENCE_RETENTION_DAYS", "0"), "").ok();
    store(&sandbox, &log(902));
    assert!(!record_path(&sandbox, &old).exists());
    sandbox.run(&["cat", &young], "").ok();
}

#[test]
fn a_full_store_drops_its_oldest_records() {
    let sandbox = Sandbox::default();
    sandbox.write(".config/squelch/config.toml", "[evidence]\nmax_store_mb = 1\n");
    let mut ids = Vec::new();
    for index in 0..5 {
        ids.push(store(&sandbox, &(log(200 + index) + &"x".repeat(280_000))));
        age(&sandbox, &ids[index], 100 - index as u64);
    }
    assert_eq!(
        ids.iter().map(|id| record_path(&sandbox, id).exists()).collect::<Vec<_>>(),
        [false, false, true, true, true]
    );
}

#[test]
fn storing_does_not_scan_the_folder_each_time() {
    let sandbox = Sandbox::default();
    store(&sandbox, &log(900));
    // Any scan would clear this away.
    let leftover = sandbox.write(&format!("{STORE}/.squelch.abc123.tmp"), "");
    store(&sandbox, &log(901));
    assert!(leftover.exists());
    sandbox.write(&format!("{STORE}/.usage"), "damaged");
    store(&sandbox, &log(902));
    assert!(!leftover.exists());
}

#[test]
fn purge_removes_what_is_older_than_asked() {
    let sandbox = Sandbox::default();
    assert_eq!(sandbox.run(&["artifacts", "purge"], "").ok().stdout, "purged 0 records, 0 bytes\n");
    for (id, days) in [(900, 0), (901, 8), (902, 31)].map(|(lines, days)| (store(&sandbox, &log(lines)), days)) {
        age(&sandbox, &id, days * DAY);
    }
    for days in [&[][..], &["7"], &["0"]] {
        assert_eq!(sandbox.run(&[&["artifacts", "purge", "--json"], days].concat(), "").json()["records"], 1);
    }
    assert!(files_below(&sandbox.home().join(STORE)).is_empty());
}
