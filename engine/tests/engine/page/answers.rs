use squelch_engine::Level::Careful;
use squelch_engine::Limits;

use super::*;

fn progress(count: usize) -> String {
    lines(count, |step| format!("INFO step {step} of the work is done"))
}

fn paths(count: usize) -> String {
    lines(count, |index| format!("./src/area_{}/module_{index:05}.rs", index / 100))
}

#[test]
fn what_was_asked_for_comes_back_whole_and_a_log_does_not() {
    let output = progress(300);
    for command in [
        "ls -R",
        "git -C api log --stat",
        "git branch -a",
        "git clean -ndx",
        "cargo tree -e normal",
        "npm ls --all",
        "./mvnw -q dependency:tree",
        "pytest --collect-only -q",
        "dotnet test --list-tests",
        "go test -bench=. ./...",
        "cargo bench",
        "npx jest --coverage",
        "rsync -avn a b",
        "helm upgrade app chart --dry-run",
        "tracker issue list --open",
        "make test 2>&1 | tail -n 300",
        "./run.sh | sed -n '1,300p'",
        "docker logs --tail 300 web",
        "journalctl -n 300",
        "make && git status",
    ] {
        assert_eq!(result(Careful, command, &output), None, "{command}");
    }
    for command in
        ["./run.sh", "make test", "pytest -n 4", "pytest -k list", "npm install tree", "ls | xargs ./check.sh"]
    {
        assert!(result(Careful, command, &output).is_some(), "{command}");
    }
}

#[test]
fn a_dry_run_that_failed_is_a_log() {
    let output = progress(300) + "error: no such chart\n";
    assert!(plan(Careful, "helm upgrade app chart --dry-run", 1, &output).text().is_some());
    assert_eq!(plan(Careful, "./run.sh | tail -400", 1, &output).text(), None);
}

#[test]
fn a_bound_on_a_command_that_never_ran_keeps_nothing_whole() {
    let (line, output) = ("./build.sh && ./run.sh | tail -400", progress(300) + "error: no such chart\n");
    assert!(plan(Careful, line, 1, &output).text().is_some());
    assert_eq!(plan(Careful, line, 0, &output).text(), None);
}

#[test]
fn an_unknown_program_s_report_is_an_answer() {
    const WORDS: [&str; 7] = ["ledger", "parcel", "coupon", "tenant", "invoice", "gateway", "locale"];
    let report = lines(40, |item| {
        let word = |step: usize| WORDS[item / step % WORDS.len()];
        let owner = format!("owner: {} {} team {item} (see the {} rota)", word(1), word(7), word(3));
        format!(
            "[{item}] {}-{}\n    {owner}\n    renewal: {} {} {item} (by the usual letter)\n",
            word(1),
            word(7),
            word(7),
            word(1)
        )
    });
    assert!(!Limits::default().fits(report.as_bytes()));
    assert_eq!(result(Careful, "./certificates.sh", &report), None);
}

#[test]
fn records_are_an_answer_although_they_repeat_their_wording() {
    fn name(index: usize) -> &'static str {
        ["ledger", "parcel", "coupon", "tenant", "invoice"][index % 5]
    }
    let records: [fn(usize) -> String; 6] = [
        |id| format!("User {id}: {}@example.org role={} active={}", name(id), name(id / 2), id % 3 > 0),
        |id| format!("{{ id: {id}, name: '{}', tags: [ 'a', '{}' ] }}", name(id), name(id / 3)),
        |id| format!("Name: {}, orders: {}, balance: {id}", name(id), id * 7),
        |id| format!("  unused: shop/{}.py:{} {}_total", name(id), id * 7, name(id + 1)),
        |id| format!("id: {id}\nstatus: {}\nnote: imported\n---", if id % 9 == 0 { "failed" } else { "paid" }),
        |id| format!("    (\n        [id] => {id}\n        [sku] => {}\n    )", name(id)),
    ];
    for record in records {
        let few = lines(150, record);
        assert!(!Limits::default().fits(few.as_bytes()));
        assert_eq!(result(Careful, "./export.sh", &few), None, "{few}");
    }
    let many = lines(900, records[0]);
    let plan = plan(Careful, "./export.sh", 0, &many);
    let text = plan.text().unwrap();
    assert!(gaps(&plan) == 1 && many.starts_with(page_of(&text)) && page_of(&text).len() > 2_000, "{text}");
    let steps: [fn(usize) -> String; 3] = [
        |id| format!("item {id} of the batch is in part_{id:04}.csv"),
        |id| format!("Fetching {} {id} from the mirror ({} kB)", name(id), id * 7),
        |id| format!("assets: copied {}.js to {} in {id}ms", name(id), name(id + 2)),
    ];
    for step in steps {
        assert!(result(Careful, "./export.sh", &lines(200, step)).is_some(), "{}", step(0));
    }
}

#[test]
fn a_large_listing_is_one_page_and_names_every_other_folder() {
    let output = paths(2_000).replace("./src/area_12/module_01250.rs", "find: ‘./src/locked’: Permission denied");
    let text = plan(Careful, "find . -type f", 1, &output).text().unwrap();
    assert!(output.starts_with(page_of(&text)) && page_of(&text).len() > 2_000 && text.chars().count() <= 4_000);
    (1..20).for_each(|area| assert!(text.contains(&format!("./src/area_{area}/")), "{area} in {text}"));
    assert!(text.contains(" in ./src/area_19/") && text.contains("Permission denied"), "{text}");
    assert!(text.ends_with("[squelch: exit 1]\n"));
}

#[test]
fn errors_all_through_a_listing_are_quoted_and_make_no_more_gaps() {
    let line = |index: usize| match index % 150 {
        149 => format!("find: ‘./src/locked_{index}’: Permission denied"),
        _ => format!("./src/module_{index:05}.rs"),
    };
    let plan = plan(Careful, "find .", 1, &lines(2_000, line));
    let text = plan.text().unwrap();
    assert!(gaps(&plan) == 1 && text.contains("output line 300 reads: find: ‘./src/locked_299’"), "{text}");
}

#[test]
fn the_page_shrinks_by_degrees() {
    let shown = |count| result(Careful, "find .", &paths(count)).map_or(count, |text| page_of(&text).lines().count());
    let counts: Vec<usize> = (380..1_000).step_by(20).map(shown).collect();
    assert_eq!(counts[0], 380);
    assert!(counts.windows(2).all(|pair| pair[1] * 10 >= pair[0] * 8), "{counts:?}");
}

#[test]
fn a_listing_that_is_a_table_is_paged_and_any_other_table_is_exact() {
    let rows =
        lines(900, |index| format!("-rw-r--r--  1 dev  dev  {:>6}  Mar  1 09:00  report_{index:04}.csv", index * 37));
    let packages = lines(900, |index| format!("ii  libpart{index:<6}  1.{index:<6}  amd64  a shared library"));
    for (command, output) in [("ls -la", &rows), ("dpkg -l", &packages)] {
        let plan = plan(Careful, command, 0, output);
        let text = plan.text().unwrap();
        assert!(gaps(&plan) == 1 && output.starts_with(page_of(&text)) && text.contains(" reads: "), "{text}");
    }
    for command in ["./inventory.sh", "inventory list", "ls -la; ./inventory.sh", "ls -la | grep csv"] {
        assert_eq!(result(Careful, command, &rows), None, "{command}");
    }
}

#[test]
fn a_long_log_of_commits_is_outlined_by_their_subjects() {
    let commit = |index| {
        format!("commit {:040x}\nAuthor: A <a@example.com>\nDate:   today\n\n    Fix error {index}\n", index + 1)
    };
    let plan = plan(Careful, "git log", 0, &lines(600, commit));
    let text = plan.text().unwrap();
    assert!(
        gaps(&plan) == 1 && text.lines().any(|line| line.contains(" reads: commit ") && line.contains("Fix error 5")),
        "{text}"
    );
}

#[test]
fn the_names_that_only_the_cut_text_holds_are_listed() {
    let note = |index| format!("Note {index} says that the order is kept as it was.\n");
    let output = lines(400, note).replace("Note 301 says", "Note 301 on tax-rules.md and RETRY_LIMIT says");
    let text = result(Careful, "tracker notes list", &output).unwrap();
    assert!(text.contains("[squelch: only the cut lines name RETRY_LIMIT, tax-rules.md]"), "{text}");
}

#[test]
fn a_given_budget_is_honoured() {
    for (max_chars, max_lines) in [(4_000, 160), (900, 160), (4_000, 12), (150, 4)] {
        let limits = Limits { max_chars, max_lines, ..Limits::default() };
        for command in ["find .", "git status -s", "./list.sh | head -300"] {
            let request = Request { limits, may_stretch: false, ..request(command, 0) };
            let plan = plan_in_chunks(&request, paths(300).as_bytes(), usize::MAX);
            assert!(limits.fits(plan.text().unwrap().as_bytes()), "{command} in {max_chars}");
        }
    }
}
