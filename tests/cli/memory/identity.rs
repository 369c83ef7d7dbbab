use std::path::Path;

use squelch::memory::identity::{agent_id, digest, session_id};

use super::memory;
use crate::support::{Sandbox, feed};

#[test]
fn identities_equal_those_of_agentmemorys_provider() {
    let home = Path::new("/home/u/.hermes");
    let local = "hermes-76187ede6aca86f616de1dce3d857818";
    for platform in ["cli", "oneshot", "tui", "desktop", "acp"] {
        assert_eq!(agent_id(home, platform, None).unwrap(), local);
    }
    assert_eq!(
        session_id(home, local, "s1"),
        "hermes-87643572a857ae1476d565738249cf8c3ec0e785aacd3eb7bc1cb87c77947e60"
    );
    assert_eq!(agent_id(home, "telegram", Some(" 42 ")).unwrap(), "hermes-0e598c18e1192e2ed221e9be77b6542d");
    assert_eq!(
        agent_id(Path::new("/home/zoë/.hermes"), "cli", None).unwrap(),
        "hermes-524344a75436f9e81f47ed25454a8b48"
    );
    assert_eq!(agent_id(home, "telegram", Some(" ")), None);
}

#[test]
fn the_digest_escapes_as_python_does() {
    // hashlib.sha256(json.dumps(["😀\x7f\x01\b\f\n\"\\/", ""]).encode()).hexdigest()
    let expected = "5f897290e38dfd34024531ceaf1e92683544e8bef29eece96f04670463b251ec";
    assert_eq!(digest(&["😀\x7f\x01\x08\x0c\n\"\\/", ""]), expected);
}

#[cfg(unix)]
#[test]
fn every_spelling_of_a_home_is_one_identity() {
    let sandbox = Sandbox::default();
    let identity = |home| memory(&sandbox, &["export", "--hermes-home", home]).ok().json()["agentId"].clone();
    let before_it_exists = identity("real/home");
    sandbox.write("real/home/config.yaml", "");
    std::os::unix::fs::symlink("real/home", sandbox.home().join("link")).unwrap();
    for spelling in ["real/home/", "~/link", "./link/../home"] {
        assert_eq!(identity(spelling), before_it_exists, "{spelling}");
    }
}

#[test]
fn the_project_is_the_main_checkout_else_the_folder() {
    let sandbox = Sandbox::default();
    sandbox.write("alpha/src/file", "");
    sandbox.write("plain folder/file", "");
    let script = "cd alpha && git init -q && git -c user.name=t -c user.email=t commit -q --allow-empty -m t \
        && git worktree add -q ../linked";
    feed(sandbox.program("sh").args(["-c", script]), "").ok();
    let project = |folder| {
        feed(sandbox.command(&["memory", "export"]).current_dir(sandbox.home().join(folder)), "").ok().json()["project"]
            .clone()
    };
    assert_eq!([project("alpha/src"), project("linked"), project("plain folder")], ["alpha", "alpha", "plain folder"]);
}

#[test]
fn the_profiles_env_file_wins_over_the_environment() {
    let sandbox = Sandbox::default();
    let lines = "\u{feff}export AGENTMEMORY_PROJECT_NAME=\"a \\\"b\\\" #c\" # note\r\nAGENTMEMORY_AGENT_ID = team#1 # note\r\n\
        # AGENTMEMORY_AGENT_ID=old\r\n";
    sandbox.write(".hermes/.env", lines);
    let export = feed(sandbox.command(&["memory", "export"]).env("AGENTMEMORY_AGENT_ID", "shell"), "").ok().json();
    assert_eq!([&export["project"], &export["agentId"]], ["a \"b\" #c", "team#1"]);
}
