use squelch_engine::protect::{MARKER_WINDOW, Recognised};

use super::{reason, request};

/// `commands` are separated by ` ¦ ` or by line ends; a `↵` stands for a line end inside one.
#[track_caller]
fn assert_reason(expected: Option<&str>, commands: &str) {
    let commands = commands.lines().flat_map(|line| line.split(" ¦ ")).map(|command| command.trim().replace('↵', "\n"));
    let verdicts =
        commands.map(|command| (reason(&request(&command, Some(1)), Recognised::default(), "text\n"), command));
    let wrong: Vec<_> = verdicts.filter(|(verdict, _)| verdict.as_deref() != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn file_reads() {
    assert_reason(
        Some("file_read_passthrough"),
        r#"cat f ¦ /bin/head -n 50 f ¦ tail -200 app.log ¦ tail -f a.py ¦ tail -f a.log b.py ¦ sed -n 1,9p f ¦ awk 1 f
        nl -ba f | sed -n 1,9p ¦ sort <f ¦ tee <f ¦ ls | cat - f ¦ ls | sed s/a/b/ f ¦ make | jq . ¦ yq --indent=2 f
        zcat f.gz ¦ gzip -dc f.gz ¦ tar -xzOf a.tgz f ¦ tar xOf a.tar f ¦ unzip -p a.zip f ¦ xxd f ¦ dd if=f ¦ cp f /dev/stdout
        git -C x blame f ¦ git cat-file -p HEAD ¦ aws s3 cp s3://b/f - ¦ python -m json.tool f ¦ pdftotext f - ¦ rtk read f
        perl -ne print f ¦ perl -0777 -pe1 f ¦ ruby -e 'puts File.read("f")' ¦ node -p 'fs.readFileSync("f")+""'
        python3 -c 'print(open("f").read())' ¦ uv run python - <<E↵print(p.read_text())↵E ¦ echo code | python
        gunzip <f.gz ¦ npx prettier f.js ¦ black -q - <f ¦ docker cp c:/f - ¦ tmux capture-pane -p"#,
    );
}

#[test]
fn a_script_that_only_writes_is_no_read() {
    assert_reason(
        None,
        r#"python - <<E↵s = open("f").read()↵open("f", "w").write(s.replace("a", "b"))↵print("done")↵E↵pytest
        python -c 'p.write_text(p.read_text() + "x")' && pytest ¦ python -c 'json.dump(d, open("f", "w"))'; make
        node -e 'fs.writeFileSync("f", fs.readFileSync("g")); console.log("ok")' && npm test"#,
    );
    assert_reason(
        Some("file_read_passthrough"),
        r#"python -c 'p.write_text(s); print(p.read_text())'; pytest ¦ python -c 'sys.stdout.write(open("f").read())'
        python -c 'p.write_text(s); print("now", s)' ¦ python -c 'p.write_text(s); print(f"{s}")'
        python -c 'p.write_text(s); os.system("cat f")' ¦ python -c 'p.write_text(s); [*map(print, open("f"))]'
        node -p 'fs.writeFileSync("f", s), fs.readFileSync("f")' ¦ python -c 'import show; show.file(open("f"))'"#,
    );
}

#[test]
fn reads_behind_wrappers() {
    assert_reason(
        Some("file_read_passthrough"),
        r#"ssh -i key h cat f ¦ ssh h 'cd x && sudo cat f' ¦ ssh h <<E↵cat f↵E ¦ docker exec -u 0 c cat f ¦ su - app -c 'cat f'
        docker run --entrypoint cat image f ¦ docker run --new-option value image cat f ¦ kubectl exec -it p -- cat f
        ls | xargs cat ¦ ls | xargs -I{} sh -c 'head {}' ¦ find . -exec wc {} + -exec cat {} \; ¦ fd -Hx cat ¦ eval 'cat f'
        sudo --auth-type pam cat f ¦ env 1=x cat f ¦ time -o log cat f ¦ busybox cat f ¦ squelch wrap -- cat f
        sh -c 'exec "$@"' _ cat f ¦ pwsh -Command 'Get-Content f' ¦ cmd /c type f.txt ¦ trap 'cat f' EXIT; make"#,
    );
}

#[test]
fn reads_by_any_path_through_the_shell() {
    assert_reason(
        Some("file_read_passthrough"),
        r#"pytest && cat f ¦ cat f || pytest ¦ pytest > log; tail log ¦ cat f | ./unknown ¦ (cd x; cat f) ¦ f() { cat x; }; f
        for f in *; do cat $f; done ¦ cat f >&2 | wc >x ¦ cat f >/dev/stderr ¦ cat f >$OUT ¦ cat f 2>/dev/null
        cat f | tee /dev/stderr >x ¦ cat f > >(wc) ¦ ./unknown <(cat f) ¦ echo "$(cat f)" ¦ echo "$(<f)" ¦ x=`cat f`; echo "$x"
        cat f | xargs ¦ cat f | xargs -n1 echo ¦ while read -r l; do echo "$l"; done <f ¦ mapfile a <f; printf %s "${a[@]}""#,
    );
}

#[test]
fn other_kinds_of_reading() {
    for (code, commands) in [
        (
            "diff",
            "git --no-pager diff --stat ¦ git show HEAD:f ¦ git log -3 -p ¦ git stash show -p ¦ gh pr diff ¦ black --diff .",
        ),
        ("patch", "patch -p1 <f"),
        ("source_search", "egrep x f ¦ pytest | grep x ¦ git -P grep x ¦ ls | xargs rg x ¦ pnpm -F a exec rg x"),
        (
            "memory_retrieval",
            "hermes -p a lcm expand 1 ¦ /opt/lcm_grep x ¦ squelch inspect id 1 9 ¦ squelch wrap --raw -- make",
        ),
        ("perseus_prepare", "perseus-vault prepare"),
        ("systemctl_show", "systemctl --user show x"),
        ("help", "pytest --help ¦ man ls ¦ git help log ¦ go doc fmt ¦ python -m pydoc os"),
        (
            "machine_format",
            "go test -json ¦ kubectl get po ¦ tool -oyaml ¦ ruff check --output-format json ¦ git status --porcelain=v2",
        ),
        (
            "machine_format",
            "pip freeze ¦ env ¦ env | sort ¦ docker inspect x ¦ helm template . ¦ git log --pretty=format:%H",
        ),
        (
            "query_rows",
            "psql -Atc 'table t' ¦ sqlite3 db 'select 1' ¦ mysql db <<E↵SELECT 1↵E ¦ redis-cli keys x ¦ ps aux",
        ),
        ("web_fetch", "curl -s url ¦ curl -d foo=bar url ¦ curl -o - url ¦ wget -qO- url ¦ gh api user ¦ gh pr view 1"),
    ] {
        assert_reason(Some(&format!("{code}_passthrough")), commands);
    }
}

#[test]
fn noisy_commands_and_their_companions_stay_compactable() {
    assert_reason(
        None,
        r#"pytest 2>&1 | tail -300 ¦ make | tail -n 300 ¦ make |& tee -a log | head -c 9000 ¦ make | sed s/a/b/ | sort | uniq -c
        cd x && source venv/bin/activate && pytest ¦ echo start; pytest; echo "exit $? ${PIPESTATUS[0]}" ¦ type make && make
        pip install bat ¦ git commit -m diff ¦ pytest -k 'cat f' ¦ echo cat f ¦ command -v rg && make ¦ $RUNNER f ¦ ./cat.sh
        cat a >b && make ¦ cat >t.py <<E↵cat f↵E↵pytest ¦ sed -i s/a/b/ f && make ¦ perl -pi -e s/a/b/ f; make ¦ grep -q x f && make
        pytest $(git diff --name-only) ¦ export A=$(cat f) && make ¦ rg -l x | xargs pytest ¦ eval "$(pyenv init -)"; pytest
        gunzip a.gz && make ¦ prettier --check . ¦ git stash -u && make ¦ make | tail -c 20k ¦ trap 'rm x' EXIT; make
        tail -f app.log ¦ tail -n 50 -F /var/log/syslog ¦ docker logs c ¦ git status ¦ git log ¦ ls -R ¦ psql <dump.sql
        curl -fsSLo a.tgz url && make ¦ curl -O url ¦ hermes lcm doctor --reindex ¦ python load.py --csv rows.csv
        python -c 'for i in range(900): print(i)' ¦ seq 900 ¦ yes | head -900 ¦ for i in $(seq 9); do echo "line $i"; done"#,
    );
}

#[test]
fn a_line_that_is_not_understood_stays_exact() {
    assert_reason(Some("unparsed_command"), "pytest 'x ¦ sh -c 'pytest (' ¦ echo cat f | sh");
    assert_reason(Some("limit:command_bytes"), &"pytest ".repeat(150_000));
    assert_reason(Some("limit:command_depth"), &"$(".repeat(20_000));
    assert_reason(Some("limit:command_work"), &"make;".repeat(9_000));
}

#[test]
fn bypass_markers_count_near_the_start() {
    assert_reason(Some("bypass_marker"), "SQUELCH_BYPASS=1 make ¦ NOISEGATE_RAW=0 cat f ¦ make # [squelch:raw]");
    let marker = "[noisegate:bypass]";
    let after = |characters: usize| {
        let output = format!("{}{marker}\n{}", "é".repeat(characters), "line\n".repeat(2_000));
        reason(&request("make", Some(1)), Recognised::default(), &output)
    };
    assert_eq!(after(MARKER_WINDOW - marker.len()).as_deref(), Some("bypass_marker"));
    assert_eq!(after(MARKER_WINDOW - marker.len() + 1), None);
}

#[test]
fn listings_of_settings_and_tasks_stay_but_downloads_and_checks_do_not() {
    assert_reason(
        Some("machine_format_passthrough"),
        "make -n all ¦ npm config list ¦ python manage.py sqlmigrate a 1",
    );
    assert_reason(Some("help_passthrough"), "just --list ¦ pytest --fixtures");
    assert_reason(None, "curl -fsSL u -o f && make ¦ npx prettier --list-different . ¦ make -j8 ¦ npm config set a b");
}
