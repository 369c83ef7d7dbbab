use std::fs;

use sha2::{Digest, Sha256};
use squelch_engine::Catalog;
use squelch_engine::rule::Section;

use super::*;
use crate::support::{feed, repository};

fn trusted_project() -> Sandbox {
    let sandbox = Sandbox::default();
    install(&sandbox, PROJECT, "acme.toml", rule("acme", "steps"));
    assert_has(&sandbox.run(&["rules", "trust"], "").ok().stdout, &["Trusted 1 rule file", "acme.toml"]);
    sandbox
}

fn record(sandbox: &Sandbox) -> PathBuf {
    fs::read_dir(sandbox.home().join(".local/share/squelch/trust")).unwrap().next().unwrap().unwrap().path()
}

/// The id and text of a built-in rule that has `section`.
fn built_in(section: Section) -> (String, String) {
    let catalog = Catalog::embedded(squelch_rules::FILES);
    let (rule, _) = catalog.with_section(section).next().unwrap();
    (rule.id().into(), rule.source().unwrap().into())
}

#[test]
fn project_rules_load_only_while_trusted() {
    let sandbox = Sandbox::default();
    install(&sandbox, PROJECT, "acme.toml", rule("acme", "steps"));
    let run = reduce(&sandbox, &[]);
    assert!(!run.stdout.contains(FACT));
    assert_one_warning(&run, &["not trusted", "squelch rules trust"]);

    sandbox.run(&["rules", "trust"], "").ok();
    let run = reduce(&sandbox, &[]);
    assert!(counted(&run, "steps"));
    assert_eq!(run.stderr, "");

    sandbox.run(&["rules", "trust", "--revoke"], "").ok();
    assert!(!reduce(&sandbox, &[]).stdout.contains(FACT));
}

#[test]
fn an_edited_or_added_file_needs_trust_again() {
    let sandbox = trusted_project();
    assert!(counted(&reduce(&sandbox, &[]), "steps"));
    install(&sandbox, PROJECT, "added.toml", bare("added", ""));
    assert!(listed(&sandbox, "added").is_null());
    assert_eq!(listed(&sandbox, "acme")["layer"], "project");

    install(&sandbox, PROJECT, "acme.toml", rule("acme", "edited"));
    // Loading the folder by name puts the edit in the cache, which must not stand in for trust.
    let named = reduce(&sandbox, &["--rules-dir", PROJECT]);
    assert!(counted(&named, "edited") && named.stderr.is_empty());
    let run = reduce(&sandbox, &[]);
    assert!(!run.stdout.contains(FACT));
    assert_has(&run.stderr, &["acme.toml: it has changed"]);

    sandbox.run(&["rules", "trust"], "").ok();
    assert!(counted(&reduce(&sandbox, &[]), "edited"));
}

#[test]
fn trust_holds_in_subfolders_but_not_for_a_copy_of_the_project() {
    let sandbox = trusted_project();
    sandbox.write("src/deep/file", "");
    install(&sandbox, &format!("clone/{PROJECT}"), "acme.toml", rule("acme", "steps"));
    for (folder, loads) in [("src/deep", true), ("clone", false)] {
        let mut command = sandbox.command(&["reduce", "--command", "acme"]);
        assert_eq!(counted(&feed(command.current_dir(sandbox.home().join(folder)), log()), "steps"), loads);
    }
    sandbox.run(&["rules", "trust", "clone"], "").ok();
    assert_has(&sandbox.run(&["rules", "trust", "clone", "--revoke"], "").stdout, &["no longer trusted"]);
}

#[test]
fn a_project_cannot_lift_a_protection_weaken_redaction_or_widen_rewriting() {
    let reserved = [Section::Wrapper, Section::Tools, Section::Rewrite].map(built_in);
    let mut files: Vec<String> =
        reserved.iter().map(|(id, text)| text.replacen(&format!("id = \"{id}\""), "id = \"mine\"", 1)).collect();
    let guarded = reserved.into_iter().chain([Section::Protect, Section::Secret].map(built_in)).map(|(id, _)| id);
    files.extend(guarded.chain(["generic".into()]).flat_map(|id| [bare(&id, ""), bare(&id, "disabled = true")]));
    files.push(bare("mine", "[[protect]]\nclass = 'mine'\nshape = 'json'\nlog_marks = ['{']"));
    files.push(bare("mine", "secret = [{ match = 'PRIVATE KEY', until = 'never', inside = 'nothing' }]"));
    files.push(bare("not-secrets-mine", "secret = [{ match = '.+' }]"));

    let sandbox = trusted_project();
    for text in files {
        install(&sandbox, PROJECT, "acme.toml", &text);
        let trust = sandbox.run(&["rules", "trust", "--json"], "");
        assert_eq!((trust.code, &trust.json()["findings"][0]["kind"]), (Some(1), &"refused".into()), "{text}");

        // Loading refuses it too, as it must when an upgrade guards a rule that was free before.
        let digest: String = Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect();
        let forced = serde_json::json!({"format": 1, "folder": "", "files": {"acme.toml": digest}});
        fs::write(record(&sandbox), forced.to_string()).unwrap();
        let list = sandbox.run(&["rules", "list", "--json"], "").json();
        assert_has(list["skipped"][0].as_str().unwrap(), &["a project's rule cannot"]);
        let rules = list["rules"].as_array().unwrap();
        assert!(rules.len() == squelch_rules::FILES.len() && rules.iter().all(|rule| rule["layer"] == "built-in"));
    }
}

#[test]
fn a_project_rule_for_a_protected_command_leaves_its_output_exact() {
    let sandbox = Sandbox::default();
    install(
        &sandbox,
        PROJECT,
        "cat.toml",
        rule("mine", "steps").replace("[\"acme\"]", "[\"cat\"]\nsniff = [\"baked\"]"),
    );
    sandbox.run(&["rules", "trust"], "").ok();
    assert_eq!(listed(&sandbox, "mine")["layer"], "project");
    assert_eq!(sandbox.run(&["reduce", "--command", "cat notes.txt"], log()).stdout, log());
}

#[test]
fn a_project_can_add_a_protection_and_a_secret() {
    let sandbox = Sandbox::default();
    let tables = "[[protect]]\nclass = 'recipe'\nargv = ['acme']\n[[secret]]\nmatch = 'frob'";
    install(&sandbox, PROJECT, "acme.toml", bare("mine", tables));
    sandbox.run(&["rules", "trust"], "").ok();
    assert_eq!(reduce(&sandbox, &[]).stdout, log());
    sandbox.run(&["golden", "add", "acme--recipe", "--command", "acme", "--exact"], log()).ok();
    assert!(
        !fs::read_to_string(sandbox.home().join(".squelch/golden/acme--recipe/output.txt")).unwrap().contains("frob")
    );
}

#[test]
fn trusting_a_broken_folder_changes_nothing() {
    let sandbox = trusted_project();
    install(&sandbox, PROJECT, "broken.toml", "id =");
    let run = sandbox.run(&["rules", "trust"], "");
    assert_eq!(run.code, Some(1));
    assert_has(&run.stdout, &["broken.toml:1", "Nothing new was trusted"]);
    assert!(counted(&reduce(&sandbox, &[]), "steps"));

    let outside = Sandbox::default().run(&["rules", "trust"], "");
    assert_eq!(outside.code, Some(2));
    assert_has(&outside.stderr, &["there is no .squelch/rules"]);
}

#[test]
fn a_format_1_record_opens_and_a_newer_or_damaged_one_trusts_nothing() {
    let sandbox = trusted_project();
    install(&sandbox, PROJECT, "frozen.toml", bare("frozen", ""));
    let frozen = fs::read_to_string(repository().join("tests/fixtures/trust-v1.json")).unwrap();
    fs::write(record(&sandbox), &frozen).unwrap();
    assert_eq!(listed(&sandbox, "frozen")["layer"], "project");

    for (text, cause) in
        [(frozen.replace("\"format\": 1", "\"format\": 2"), "needs a newer Squelch"), ("{".into(), "EOF")]
    {
        fs::write(record(&sandbox), text).unwrap();
        assert!(listed(&sandbox, "frozen").is_null());
        assert_one_warning(&reduce(&sandbox, &[]), &["trust record", cause]);
    }
}

#[cfg(unix)]
#[test]
fn the_record_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = trusted_project();
    assert_eq!(fs::metadata(record(&sandbox)).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_edit_is_shown_against_the_frozen_text_or_whole_where_none_was_kept() {
    let sandbox = trusted_project();
    install(&sandbox, PROJECT, "frozen.toml", bare("frozen", "# edited"));
    for (fixture, shown) in [("trust-v1.json", "\n+id = \"frozen\""), ("trust-v1-texts.json", "\n id = \"frozen\"")] {
        fs::copy(repository().join("tests/fixtures").join(fixture), record(&sandbox)).unwrap();
        assert_has(&sandbox.run(&["rules", "trust", "--dry-run"], "").ok().stdout, &["frozen.toml is edited", shown]);
    }
}
