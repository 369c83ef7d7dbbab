use squelch_engine::Catalog;
use squelch_engine::intercept::rewrite;
use squelch_engine::rule::{Layer, Rule};

use crate::CATALOG;

fn rewritten_by(catalog: &Catalog, line: &str) -> Option<String> {
    rewrite(catalog, &line.into(), &["/bin/sq", "wrap", "--"].map(String::from)).ok()
}

fn rewritten(line: &str) -> Option<String> {
    rewritten_by(&CATALOG, line)
}

#[test]
fn only_the_safe_command_changes() {
    assert_eq!(
        rewritten("cd x && FOO=1 pytest -k 'a b' 2>&1 # all").unwrap(),
        "cd x && case $([ -n \"$({ /bin/sq --version; } 2>/dev/null)\" ] && command -v pytest) in \
         /*) FOO=1 /bin/sq wrap -- pytest -k 'a b' 2>&1;; *) FOO=1 pytest -k 'a b' 2>&1;; esac # all"
    );
    assert_eq!(
        rewritten("./gradlew test; make | tail").unwrap(),
        "if [ -n \"$({ /bin/sq --version; } 2>/dev/null)\" ] && [ -x ./gradlew ]; \
         then /bin/sq wrap -- ./gradlew test; else ./gradlew test; fi; make | tail"
    );
}

#[test]
fn wraps_test_runners_builds_installers_and_project_scripts_once() {
    for line in [
        "python -m pytest",
        "uv run --frozen pytest",
        "timeout 60 npx vitest run",
        "python manage.py test",
        "time make -j4",
        "(cd a && cargo +nightly test)",
        "go test ./...",
        "npm ci",
        "npm run test:unit",
        "yarn build",
        "mise run test:ci",
        "task lint",
        "npx prettier --check .",
        "./build/parser_test",
        "pip install bat",
        "apt-get install -y jq",
        "docker compose build",
        "./ci.sh",
        "bash scripts/test.sh",
        "pytest $FILES",
        "cat > t.py <<EOF\nx\nEOF\npytest t.py",
    ] {
        let once = rewritten(line).unwrap_or_else(|| panic!("{line}"));
        assert_eq!(rewritten(&once), None, "{once}");
    }
}

#[test]
fn leaves_everything_else() {
    let refused: [(&str, &[&str]); 10] = [
        (
            "unlisted",
            &[
                "",
                "ls",
                "rm -rf x",
                "reboot",
                "python app.py",
                "cargo run",
                "$RUNNER test",
                "echo pytest",
                "xargs pytest",
            ],
        ),
        ("piped", &["pytest | tail", "yes | npm ci", "(make; make test) |& tee log"]),
        ("redirected", &["pytest > log", "pytest 2>log", "make <x", "make >&2", "{ make; } >log", "exec >log; make"]),
        ("substituted", &["echo $(pytest)", "A=`make`", "wc <(make)", "pytest $(ls)", "false; make A=$?"]),
        ("background", &["pytest &", "make && sleep 9 &", "nohup make", "f() { make; }"]),
        (
            "endless",
            &[
                "npm run dev",
                "mise run test:watch",
                "mise run deploy",
                "latexmk -pvc paper",
                "npm start",
                "jest --watch",
                "npx vitest",
                "tsc -w",
                "make serve",
                "yarn test:watch",
                "./gradlew bootRun",
                "mvn spring-boot:run",
                "docker compose up",
            ],
        ),
        (
            "interactive",
            &[
                "pytest --pdb",
                "python -m pdb -m pytest",
                "node --inspect-brk --test",
                "sudo make",
                "apt install jq",
                "make menuconfig",
                "script -c make log",
                "ssh host make",
            ],
        ),
        (
            "inline shell",
            &[
                "bash -c pytest",
                "sh -c 'make test'",
                "eval make",
                "env -S make",
                "npx -c jest",
                "timeout 5 bash -lc make",
            ],
        ),
        (
            "protected",
            &[
                "pytest --help",
                "go test -json",
                "make; cat log",
                "SQUELCH_RAW=1 make",
                "gcc -E a.c",
                "make '",
                "make \\",
            ],
        ),
        ("wrapped", &["squelch wrap -- pytest", "noisegate wrap make", "rtk pytest"]),
    ];
    for (kind, lines) in refused {
        lines.iter().for_each(|line| assert_eq!(rewritten(line), None, "{kind}: {line}"));
    }
}

#[test]
fn a_rule_decides_only_whether_a_command_is_wrapped() {
    let source = "schema = 1\nversion = 1\nid = 'mine'\ndescription = 'Mine'\n[rewrite]\nargv = ['verify', 'cat']\nunless = ['make deploy']";
    let rule = Rule::parse("mine.toml".into(), Layer::User, source.into()).unwrap();
    let catalog = Catalog::embedded(squelch_rules::FILES).overlay(vec![rule]);
    assert_eq!(rewritten_by(&catalog, "verify"), rewritten("pytest").map(|line| line.replace("pytest", "verify")));
    assert!(rewritten_by(&catalog, "make test").is_some());
    for line in ["make deploy", "verify | tail", "cat file"] {
        assert_eq!(rewritten_by(&catalog, line), None, "{line}");
    }
}
