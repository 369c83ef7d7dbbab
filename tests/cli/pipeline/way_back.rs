//! Nothing is cut without a way back, unless the host would have cut it or nobody asked for one.

use super::*;

#[test]
fn reduce_gives_the_original_when_the_hint_has_no_room_or_the_store_fails() {
    let (sandbox, log) = (Sandbox::default(), failing_build());
    let file = sandbox.write("file", "");
    for flags in [["--max-chars", "200"], ["--artifact-dir", file.to_str().unwrap()]] {
        assert!(sandbox.run(&[&["reduce"], &flags[..]].concat(), &log).ok().stdout.len() <= 4_000);
        assert!(sandbox.run(&[&["reduce", "--store"], &flags[..]].concat(), &log).ok().stdout == log, "{flags:?}");
        let described = sandbox.run(&[&["reduce", "--store", "--json"], &flags[..]].concat(), &log).ok().json();
        assert!(described["compacted"] == false && described["text"] == log);
    }
}

#[test]
fn for_a_reader_who_cannot_follow_a_hint_only_what_the_host_would_cut_is_cut() {
    let (sandbox, log) = (Sandbox::default(), failing_build());
    let result = |chars: usize| {
        let host_shows = HostView::ends(chars as u64, 40);
        let delivery = Delivery { storage: Storage::OutOfReach, host_shows, ..Delivery::default() };
        pipeline::draft(&settings(&sandbox), &ToolCall::default(), &delivery, log.as_bytes()).commit()
    };
    assert_eq!(result(log.len()).bytes, None);
    let cut = result(log.len() - 1);
    assert!(cut.text().unwrap().contains(ERROR) && cut.id().is_none());
}
