use super::{CONFIG, assert_refused, read};
use crate::support::Sandbox;

const SETTINGS: &str = ".config/squelch/config.toml";

#[test]
fn the_level_is_set_and_the_rest_of_the_file_stays() {
    for (before, after) in [
        (None, "level = \"lean\"\n"),
        (
            Some("\u{feff}# mine\r\n[stats]\r\nenabled = false\r\n"),
            "\u{feff}level = \"lean\"\r\n# mine\r\n[stats]\r\nenabled = false\r\n",
        ),
        (Some("max_lines = 90\nlevel  =  'careful' # for now\n"), "max_lines = 90\nlevel  =  \"lean\" # for now\n"),
    ] {
        let sandbox = Sandbox::default();
        before.inspect(|text| drop(sandbox.write(SETTINGS, text)));
        sandbox.run(&["install", "gemini", "--level", "lean"], "").ok();
        assert_eq!(read(&sandbox, SETTINGS), after);
    }
    let sandbox = Sandbox::default();
    sandbox.write(SETTINGS, "level = \n");
    assert_refused(&sandbox, &["install", "gemini", "--level", "lean"], "config.toml was left alone");
}

#[test]
fn users_of_detox_and_rtk_learn_their_settings() {
    for (plugins, detox, rtk) in [
        ("enabled: [detox]", true, false),
        ("enabled: [hermes-detox]", true, false),
        ("disabled: [rtk-rewrite]", false, true),
        ("enabled: []", false, false),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(CONFIG, format!("plugins:\n  {plugins}\n"));
        let said = sandbox.run(&["install", "hermes", "--dry-run"], "").ok().stdout;
        assert_eq!((said.contains("[firewall]"), said.contains("rewrite.delegate")), (detox, rtk), "{said}");
        assert_eq!(said.contains("level = \"lean\""), detox || rtk);
    }
}
