//! What all commands have in common.

use std::collections::BTreeSet;
use std::net::TcpListener;

use crate::harness::{Server, cumulog};

const MANUAL: &str = include_str!("../../docs/commands.md");

fn printed(arguments: &[&str]) -> String {
    let output = cumulog().args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Each command at or below this one, with its help.
fn helps(command: &str) -> Vec<(String, String)> {
    let help = printed(&command.split_whitespace().chain(["-h"]).collect::<Vec<_>>());
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below: Vec<_> = names.flat_map(|name| helps(format!("{command} {name}").trim())).collect();
    [(command.to_owned(), help)].into_iter().chain(below).collect()
}

/// The flags and the environment variables in a text.
fn settings(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    let is_flag = |word: &str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    words.filter(|word| is_flag(word) || word.starts_with("CUMULOG_") && *word != "CUMULOG_").collect()
}

#[test]
fn the_manual_has_every_command_flag_and_variable_and_no_others() {
    let helps = helps("");
    let real: BTreeSet<_> = helps.iter().flat_map(|(_, help)| settings(help)).collect();
    let documented = settings(MANUAL);
    assert_eq!(real.symmetric_difference(&documented).collect::<Vec<_>>(), [&""; 0]);
    for (command, _) in helps.iter().filter(|(command, _)| !command.is_empty()) {
        assert!(MANUAL.contains(&format!("| `{command}")), "docs/commands.md lacks {command}");
    }
}

#[test]
fn the_manual_has_every_admin_route_and_each_answers_in_json() {
    let server = Server::start();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/server/admin")).unwrap();
    let source: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let routes: Vec<_> = source.split(".route(\"/").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(routes.contains(&"health"));
    for route in routes.iter().map(|route| route.replace("{name}", "NAME")) {
        assert!(MANUAL.contains(&format!("`{route}`")), "docs/commands.md lacks {route}");
        let (status, body) = server.http("PATCH", &format!("/_cumulog/{route}"), &[], "");
        assert!(status == 405 && body.starts_with(r#"{"error":"#), "{route}: {status} {body}");
    }
}

#[test]
fn every_command_has_an_example() {
    for (command, help) in helps("").iter().filter(|(command, _)| !command.contains(' ')) {
        let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("cumulog {command}")), "{command} has no example");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(printed(&["completions", shell]).contains("against"), "{shell}");
    }
}

#[test]
fn colour_is_for_terminals() {
    let server = Server::start();
    server.run(&["snapshot", "save", "first"]);
    let plain = server.run(&["snapshot", "list"]);
    assert!(plain.starts_with("NAME   COMMIT  TIME\nfirst  "), "{plain}");
    let forced = cumulog().args(["snapshot", "list", "--endpoint", &server.url]).env("CLICOLOR_FORCE", "1").output();
    assert!(forced.unwrap().stdout.starts_with(b"\x1b[1mNAME"));
}

#[test]
fn a_missing_server_is_explained() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    // It hangs up on its one client, which keeps the port ours.
    std::thread::spawn(move || drop(listener.accept()));
    let output = cumulog().args(["log", "--endpoint", &endpoint]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Start one with `cumulog`"));
}
