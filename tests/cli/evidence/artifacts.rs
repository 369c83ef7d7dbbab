//! Noisegate's contract for raw artifacts.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{STORE, files_below};
use crate::reduce::{log, metadata};
use crate::support::{BINARY, Sandbox, feed};

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn an_artifact_is_the_raw_bytes_under_their_hash() {
    let (sandbox, input) = (Sandbox::default(), [log(900).as_bytes(), b"\x1b[1m\xff\r\n"].concat());
    let mut command = sandbox.command(&["reduce", "--metadata"]);
    let run = feed(command.env("NOISEGATE_ARTIFACTS", "1").env("NOISEGATE_ARTIFACT_DIR", "raw"), &input).ok();
    let hash = sha256(&input);
    let id = format!("ng_{}", &hash[..24]);
    assert_eq!(
        metadata(&run)["artifact"],
        json!({"id": id, "sha256": hash, "size_bytes": input.len(), "stored": true})
    );
    assert_eq!(files_below(&sandbox.home().join("raw")), [sandbox.home().join(format!("raw/{id}.txt"))]);
    let hint =
        run.stdout.strip_suffix("]\n").unwrap().rsplit_once(&format!("id={id}; sha256={}; ", &hash[..16])).unwrap().1;
    assert!(feed(sandbox.program("sh").args(["-c", hint]), "").ok().bytes == input);
}

#[test]
fn a_large_or_secret_output_is_refused() {
    let (sandbox, size) = (Sandbox::default(), log(900).len());
    for (input, cap, reason) in
        [(log(900), size - 1, "too_large"), (log(450) + "API Key: abc123\n" + &log(450), 99_999, "secret_detected")]
    {
        let run = sandbox
            .run(&["reduce", "--store-artifact", "--metadata", "--artifact-size-cap", &cap.to_string()], input)
            .ok();
        assert!(run.stdout.ends_with(&format!("[squelch artifact: not stored; reason={reason}]\n")), "{}", run.stdout);
        assert_eq!(metadata(&run)["artifact"]["reason"], reason);
    }
    assert!(!sandbox.home().join(STORE).exists());
    let run = sandbox.run(&["reduce", "--store-artifact", "--artifact-size-cap", &size.to_string()], log(900));
    assert!(run.stdout.contains("id=ng_"));
}

#[test]
fn a_noisegate_folder_opens_and_never_expires() {
    let (sandbox, hash) = (Sandbox::default(), sha256(b"one\ntwo\n"));
    let id = format!("ng_{}", &hash[..24]);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    for name in [format!("{id}.txt"), format!(".{id}.old.tmp")] {
        File::open(sandbox.write(&format!("old/{name}"), "one\ntwo\n")).unwrap().set_modified(long_ago).unwrap();
    }
    let run = |args: &[&str], input: &str| sandbox.run(&[args, &["--artifact-dir", "old"]].concat(), input);
    let chmod = |mode| fs::set_permissions(sandbox.home().join("old"), PermissionsExt::from_mode(mode)).unwrap();
    chmod(0o755);
    assert!(run(&["cat", &id], "").stderr.contains("chmod 700"));
    assert!(run(&["reduce", "--store-artifact"], &log(900)).stdout.ends_with("reason=artifact_error]\n"));
    chmod(0o700);

    let listed = format!("{id} size_bytes=8 sha256={hash} modified_at=2023-11-14T22:13:20.000000+00:00\n");
    assert_eq!(run(&["artifacts", "list"], "").stdout, listed);
    assert_eq!(run(&["artifacts", "stats"], "").stdout, "artifacts: 1\ntotal_size_bytes: 8\n");
    assert_eq!(
        run(&["artifacts", "verify"], "").ok().stdout,
        format!("{id} ok reason=stale_temp_removed\n{id} ok reason=ok\n")
    );
    assert!(run(&["reduce", "--store"], &log(900)).stdout.contains(" ev_"));
    assert_eq!(run(&["cat", &id], "").stdout, "one\ntwo\n");
    assert_eq!(run(&["search", "two"], "").stdout, format!("{id}:2: two\n"));

    sandbox.write(&format!("old/.{id}.new.tmp"), "");
    sandbox.write("old/ng_short.txt", "");
    let verified = run(&["artifacts", "verify"], "");
    assert!(
        verified.stdout.contains("error reason=temp_file")
            && verified.stdout.contains("ng_short error reason=invalid_id")
    );
    assert_eq!(verified.code, Some(2));
    assert_eq!(sandbox.run(&["artifacts", "verify"], "").ok().stdout, "artifacts: none\n");
}

#[test]
fn noisegate_s_default_folder_is_used_under_its_name_and_read_under_both() {
    let sandbox = Sandbox::default();
    let link = sandbox.home().join("noisegate");
    std::os::unix::fs::symlink(BINARY, &link).unwrap();
    let noisegate =
        |args: &[&str], input: &str| feed(sandbox.program(&link).env("PATH", sandbox.home()).args(args), input).ok();
    let [theirs, ours] = [900, 901].map(|lines| format!("ng_{}", &sha256(log(lines).as_bytes())[..24]));

    let result = noisegate(&["reduce", "--store-artifact"], &log(900)).stdout;
    assert!(result.ends_with(&format!("; noisegate cat {theirs}]")), "{result}");
    assert!(sandbox.home().join(format!(".local/share/noisegate/artifacts/{theirs}.txt")).is_file());
    assert!(noisegate(&["artifacts", "list"], "").stdout.starts_with(&theirs));
    assert_eq!(sandbox.run(&["cat", &theirs], "").stdout, log(900));

    sandbox.run(&["reduce", "--store-artifact"], log(901));
    assert!(sandbox.home().join(format!("{STORE}/{ours}.txt")).is_file());
    assert_eq!(noisegate(&["cat", &ours], "").stdout, log(901));
    assert_eq!(sandbox.run(&["cat", &theirs, "--artifact-dir", "other"], "").code, Some(2));
}

#[test]
fn a_record_with_room_for_no_line_is_not_made() {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(&["reduce", "--store"]);
    let run = feed(command.env("SQUELCH_EVIDENCE_MAX_RECORD_MB", "0"), log(900)).ok();
    assert!(run.stderr.contains("too few for a line"), "{}", run.stderr);
    assert!(!run.stdout.contains("ev_") && !sandbox.home().join(STORE).exists());
}
