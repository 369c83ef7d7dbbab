//! A listing's own files come before those of its dependencies.

use std::collections::BTreeMap;

use squelch_engine::Level::{Careful, Lean};

use super::*;

fn packages(folder: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{folder}/part-{}/lib/unit_{index}.x", index / 30)).collect()
}

fn own(folder: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{folder}/ours_{}_{index}.x", folder.replace('/', "_"))).collect()
}

/// The names in each folder.
fn folders(paths: &[String]) -> BTreeMap<String, Vec<&str>> {
    let mut folders: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for path in paths {
        let mut folder = ".".to_owned();
        for name in path.split('/') {
            let names = folders.entry(folder.clone()).or_default();
            names.extend((!names.contains(&name)).then_some(name));
            folder = format!("{folder}/{name}");
        }
    }
    folders
}

fn tree(folders: &BTreeMap<String, Vec<&str>>, folder: &str, margin: &str) -> String {
    let branch = |name: &&str| {
        format!("{margin}├── {name}\n{}", tree(folders, &format!("{folder}/{name}"), &format!("{margin}│   ")))
    };
    folders.get(folder).into_iter().flatten().map(branch).collect()
}

/// Each command, with what it prints for these files.
fn listings(paths: &[String]) -> Vec<(&'static str, String)> {
    let flat = |before: &str| lines(paths.len(), |index| format!("{before}{}", paths[index]));
    let folders = folders(paths);
    let blocks = |before: &str| {
        let names = |names: &[&str]| lines(names.len(), |index| format!("{before}{}", names[index]));
        folders.iter().map(|(folder, inside)| format!("{folder}:\n{}\n", names(inside))).collect()
    };
    vec![
        ("find . -type f", flat("./")),
        ("find \"$PWD\" -type f", flat("/srv/build/shop/")),
        ("git ls-files", flat("")),
        ("rg --files", flat("")),
        ("fd -t f", flat("").replace('/', "\\")),
        ("du -a", flat("4\t./") + "9000\t.\n"),
        ("ls -R", blocks("")),
        ("ls -lR", blocks("-rw-r--r-- 1 dev dev 120 Mar  1 09:00 ")),
        ("tree", format!(".\n{}\n70 directories, 2000 files\n", tree(&folders, ".", ""))),
    ]
}

fn assert_names_own_files(paths: &[String]) {
    let names = paths.iter().filter_map(|path| path.rsplit('/').next().filter(|name| name.starts_with("ours_")));
    for (command, output) in listings(paths) {
        let plan = plan(Careful, command, 0, &output);
        let text = plan.text().unwrap_or_else(|| panic!("{command} stayed whole"));
        names.clone().for_each(|name| assert!(text.contains(name), "{name} of {command} in {text}"));
        let is_tiny = |piece: &Piece| matches!(piece, Piece::Gap(gap) if gap.last - gap.first < 2);
        assert!(text.chars().count() <= 8_000 && gaps(&plan) <= 8, "{command}: {text}");
        assert!(!plan.pieces().iter().any(is_tiny), "{command}: {text}");
    }
}

#[test]
fn own_files_stay_before_between_and_after_dependencies() {
    let (first, second) = (packages("web/node_modules", 1_200), packages("api/.venv", 900));
    assert_names_own_files(&[own("app", 9), first.clone()].concat());
    assert_names_own_files(&[first.clone(), own("web/src", 9)].concat());
    assert_names_own_files(&[second, own("api/shop", 12), first, own("web/src", 12), packages("target", 300)].concat());
}

#[test]
fn own_files_are_named_where_lines_or_gaps_would_be_too_many() {
    let package = |index| [own(&format!("p{index}"), 3), packages(&format!("p{index}/__pycache__"), 40)].concat();
    assert_names_own_files(&(0..30).flat_map(package).collect::<Vec<_>>());
    let areas = (0..10).flat_map(|area| own(&format!("w/{area}"), 30));
    assert_names_own_files(&packages("vendor", 3_000).into_iter().chain(areas).collect::<Vec<_>>());
}

#[test]
fn a_small_folder_with_a_build_folder_s_name_stays() {
    assert_names_own_files(&[packages("deps", 1_500), own("lib", 4), own("lib/build", 6), own("test", 4)].concat());
}

#[test]
fn what_is_left_out_is_counted_and_its_errors_are_quoted() {
    let paths = [packages("node_modules", 900), own("src", 3), packages("a/dist", 90), packages("b/dist", 90)].concat();
    let error = "find: ‘./node_modules/locked’: Permission denied";
    let output = listings(&paths)[0].1.replace("./node_modules/part-15/lib/unit_450.x", error);
    let text = plan(Careful, "find . -type f", 1, &output).text().unwrap();
    assert!(text.starts_with("[squelch: lines 1-900 cut; 900 in dependency"), "{text}");
    assert!(text.contains("left out: 899 lines in ./node_modules/, 180 in **/dist/]"), "{text}");
    assert!(text.contains(&format!("output line 451 reads: {error}")), "{text}");
}

#[test]
fn a_dependency_that_was_asked_for_is_listed_from_its_start() {
    for (command, folder) in [("find node_modules/maps", "node_modules/maps/dist"), ("find target", "target")] {
        let output = format!("{}\n{}\n", &command["find ".len()..], packages(folder, 1_500).join("\n"));
        let text = result(Careful, command, &output).unwrap();
        assert!(output.starts_with(page_of(&text)) && page_of(&text).len() > 2_000, "{text}");
        assert!(text.contains("part-49/"), "{text}");
    }
    for (command, root) in [("find node_modules/maps", "node_modules/maps"), ("cd node_modules/maps && find .", ".")] {
        let built = packages(&format!("{root}/dist"), 60).join("\n");
        let nested = packages(&format!("{root}/node_modules"), 900).join("\n");
        let text = result(Careful, command, &format!("{root}/package.json\n{nested}\n{built}\n")).unwrap();
        assert!(text.contains(&built), "{text}");
    }
}

#[test]
fn a_list_of_files_that_is_exact_puts_its_own_first_only_at_lean() {
    let output = listings(&[packages("node_modules", 900), own("src", 3)].concat()).swap_remove(0).1;
    assert_eq!(result(Careful, "grep -rl price .", &output), None);
    assert_eq!(result(Careful, "git ls-files -s", &output), None);
    assert!(result(Lean, "grep -rl price .", &output).unwrap().contains("\n./src/ours_src_0.x\n"));
}
