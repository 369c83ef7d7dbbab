use super::{follow, record_path, store};
use crate::reduce::{ERROR, log};
use crate::support::{Sandbox, repository};

/// Follows each answer's last marker until none is left, and returns the answers without it.
fn pages(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let (mut pages, mut answer) = (Vec::new(), sandbox.run(args, "").ok().stdout);
    while let Some(marker) = answer.rfind("[squelch: ") {
        assert!(answer.len() < 30_000);
        pages.push(answer[..marker].to_owned());
        answer = follow(sandbox, &answer).stdout;
    }
    pages.push(answer);
    pages
}

#[test]
fn inspect_gives_the_original_lines_without_colour() {
    let sandbox = Sandbox::default();
    let input = [log(900).as_bytes(), b"\x1b[31mred\x1b[0m\r\n\n\xff 10%\r99%\nlast"].concat();
    let id = super::id_in(&sandbox.run(&["reduce", "--store"], &input).stdout);
    let inspect = |range: &[&str]| sandbox.run(&[&["inspect", &id], range].concat(), "").ok().bytes;
    assert_eq!(inspect(&["451", "451"]), format!("{ERROR}\n").as_bytes());
    assert_eq!(inspect(&["451-451", "-n"]), format!("451 | {ERROR}\n").as_bytes());
    assert_eq!(inspect(&["901", "99999"]), b"red\r\n\n\xff 10%\r99%\nlast");
    assert_eq!(sandbox.run(&["inspect", &id, "1", "1", "--json"], "").json()["total_lines"], 904);
    assert!(sandbox.run(&["cat", &id], "").bytes == input);
}

#[test]
fn inspect_is_bounded_and_its_hints_lead_through_everything() {
    let sandbox = Sandbox::default();
    let id = store(&sandbox, &log(3000));
    let all = pages(&sandbox, &["inspect", &id, "1", "3000"]);
    assert!(all.len() == 4 && all.concat() == log(3000));
    assert!(pages(&sandbox, &["inspect", &id, "1", "3000", "-n"]).concat().lines().all(|line| line.contains(" | ")));
    assert_eq!(pages(&sandbox, &["inspect", &id])[0].lines().count(), 100);

    let line = "é€".repeat(15_000);
    let id = store(&sandbox, &format!("{line}\n{}", log(900)));
    assert!(pages(&sandbox, &["inspect", &id, "1", "1"]).concat().replace("…\n", "") == line + "\n");
}

#[test]
fn bad_requests_get_clear_errors() {
    let sandbox = Sandbox::default();
    let id = store(&sandbox, &log(900));
    for (args, cause) in [
        (&["inspect", "ev_0123456789ab"][..], "not found"),
        (&["search", "x", "ev_0123456789abcdef"], "not found"),
        (&["cat", "../../etc/passwd"], "invalid id"),
        (&["cat", "ev_0123456789ab/../x"], "invalid id"),
        (&["inspect", &id, "0", "5"], "numbered from 1"),
        (&["inspect", &id, "9", "5"], "ends before"),
        (&["inspect", &id, "901"], "has 900 lines"),
        (&["inspect", &id, "-3"], "not a line number"),
        (&["search", ""], "is empty"),
        (&["search", "--regex", "("], "invalid regular expression"),
        (&["search", "x", "-C", "11"], "at most 10"),
    ] {
        let run = sandbox.run(args, "");
        assert!(run.code == Some(2) && run.stdout.is_empty() && run.stderr.contains(cause), "{args:?}: {run:?}");
    }
}

#[test]
fn a_tampered_record_is_refused_until_it_is_stored_again() {
    for (from, to) in [("unit 7 ", "unit 8 "), ("[[1,900]]", "[[2,901]]"), ("{", "")] {
        let sandbox = Sandbox::default();
        let id = store(&sandbox, &log(900));
        let path = record_path(&sandbox, &id);
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replacen(from, to, 1)).unwrap();
        assert!(sandbox.run(&["inspect", &id], "").stderr.contains("tampered"));
        assert!(sandbox.run(&["search", "unit"], "").stdout.contains("1 record not searched"));
        let verified = sandbox.run(&["artifacts", "verify"], "");
        assert_eq!((verified.code, verified.stdout), (Some(2), format!("{id} error reason=sha_mismatch\n")));
        store(&sandbox, &log(900));
        sandbox.run(&["artifacts", "verify"], "").ok();
    }
}

#[test]
fn search_gives_the_record_and_the_line() {
    let sandbox = Sandbox::default();
    let long = format!("{}needle{}", "é".repeat(5000), "x".repeat(5000));
    let first = store(&sandbox, &log(900));
    let second = store(&sandbox, &format!("\x1b[1ma.c\x1b[0m (x)\nabc\n{long}\n{}", log(1000)));
    let search = |args: &[&str]| sandbox.run(&[&["search"], args].concat(), "").stdout;
    assert_eq!(search(&["frobnicate", &first]), format!("{first}:451: {ERROR}\n"));
    assert_eq!(search(&["frobnicate"]).lines().count(), 2);
    assert_eq!(search(&["a.c (x"]), format!("{second}:1: a.c (x)\n"));
    assert_eq!(search(&["--regex", "^a.c$"]), format!("{second}:2: abc\n"));
    assert!(search(&["needle"]).contains("éneedlex") && search(&["needle"]).len() < 400);
    assert_eq!(
        search(&["frobnicate", &first, "-C", "1"]),
        format!(
            "{first}-450- Compiling unit 450 of the project\n{first}:451: {ERROR}\n{first}-452- Compiling unit 452 of the project\n"
        )
    );
    for (args, code) in
        [(&["compiling"][..], 0), (&["compiling", "-s"], 1), (&["COMPILING"], 1), (&["COMPILING", "-i"], 0)]
    {
        assert_eq!(sandbox.run(&[&["search"], args].concat(), "").code, Some(code), "{args:?}");
    }
    assert_eq!(sandbox.run(&["search", "abc", "--json"], "").json()["lines"][0]["line"], 2);
}

#[test]
fn search_is_bounded_and_its_hints_lead_to_every_match() {
    let sandbox = Sandbox::default();
    let id = store(&sandbox, &log(900).replace("unit 1", "-it's 1"));
    let all = pages(&sandbox, &["search", "--", "-it's 1", &id]);
    assert_eq!(all.iter().map(|page| page.lines().count()).collect::<Vec<_>>(), [50, 50, 11]);
    assert!(all[2].ends_with(":199: Compiling -it's 199 of the project\n"));
}

#[test]
fn a_record_of_version_1_opens_and_a_newer_one_is_refused() {
    let fixture = repository().join("tests/fixtures/evidence-v1").read_dir().unwrap().next().unwrap().unwrap().path();
    let (id, frozen) = (fixture.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&fixture).unwrap());
    let sandbox = Sandbox::default();
    sandbox.write(&format!("{}/{id}.txt", super::STORE), &frozen);
    assert_eq!(
        sandbox.run(&["inspect", id, "29", "30"], "").ok().stdout,
        "step 29 done\nerror: DB_PASSWORD=[REDACTED]\n"
    );
    std::fs::write(record_path(&sandbox, id), frozen.replace("\"version\":1", "\"version\":2")).unwrap();
    assert!(sandbox.run(&["cat", id], "").stderr.contains("newer Squelch"));
}
