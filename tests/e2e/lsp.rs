//! `rigcast lsp`, spoken to directly. `tests/interop/grpc` has the tests in a real editor.

use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::daemon::studio::{RULE, rig, studio};
use crate::harness::{Sandbox, repository};

struct Client {
    server: Child,
    messages: Receiver<Message>,
}

impl Client {
    fn start(sandbox: &Sandbox) -> Self {
        let mut server = sandbox.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|message| sender.send(message).ok())
        });
        let mut client = Self { server, messages };
        client.ask("initialize", json!({ "capabilities": {} })).unwrap();
        client.tell("initialized", json!({}));
        client
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn open(&mut self, uri: &str, text: &str) {
        self.tell(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri, "languageId": "toml", "version": 1, "text": text } }),
        );
    }

    fn next<T>(&self, pick: impl Fn(Message) -> Option<T>) -> T {
        std::iter::repeat_with(|| self.messages.recv_timeout(Duration::from_secs(120)).unwrap()).find_map(pick).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        self.next(|message| if let Message::Response(answer) = message { Some(answer.response_result) } else { None })
            .map_err(|error| error.message)
    }

    fn diagnostics(&self, uri: &str) -> Value {
        self.next(|message| match message {
            Message::Notification(told) if told.params["uri"] == uri => Some(told.params["diagnostics"].clone()),
            _ => None,
        })
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn uri(sandbox: &Sandbox, file: &str) -> String {
    let path = sandbox.path(file).display().to_string().replace('\\', "/");
    format!("file:///{}", path.trim_start_matches('/'))
}

fn at(uri: &str, line: u32, character: u32) -> Value {
    json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } })
}

#[test]
fn unsaved_text_is_checked_fixed_and_completed() {
    let sandbox = studio();
    let (mut client, giant) = (Client::start(&sandbox), uri(&sandbox, "rigs/giant.toml"));
    client.open(&giant, &rig("giant", 5).replace("giantHips", "giantHpis").replace('\n', "\r\n"));
    let range = json!({ "start": { "line": 2, "character": 9 }, "end": { "line": 2, "character": 20 } });
    assert_eq!(client.diagnostics(&giant)[0]["range"], range);
    let fixes = json!({ "textDocument": { "uri": giant }, "range": range, "context": { "diagnostics": [] } });
    let fixes = client.ask("textDocument/codeAction", fixes).unwrap();
    assert_eq!(fixes[0]["edit"]["changes"][&giant], json!([{ "range": range, "newText": "\"giantHips\"" }]));
    let offers = client.ask("textDocument/completion", at(&giant, 2, 12)).unwrap();
    assert_eq!((&offers[1]["label"], &offers[1]["textEdit"]["range"]), (&json!("giantSpine"), &range));

    client.tell("textDocument/didClose", json!({ "textDocument": { "uri": giant } }));
    assert_eq!(client.diagnostics(&giant), json!([]));
    assert!(!sandbox.exists("out"));
    client.ask("shutdown", Value::Null).unwrap();
    client.tell("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn an_adjustment_and_a_style_are_completed_from_the_target() {
    let sandbox = studio();
    let mut client = Client::start(&sandbox);
    let mut offers = |file: &str, text: &str| {
        let (document, text) = (uri(&sandbox, file), format!("{}{text}", sandbox.read(file)));
        client.open(&document, &text);
        let place = at(&document, text.lines().count() as u32 - 1, 9);
        client.ask("textDocument/completion", place).unwrap().to_string()
    };
    assert!(offers("rigs/giant.toml", "\n[[style]]\nturn = [5, 0, 0]\njoint = \"\"").contains("giantSpine"));
    assert!(offers("configs/exports/all.toml", "\n[[adjust]]\nturn = [5, 0, 0]\nchain = \"\"").contains("LeftArm"));
}

#[test]
fn a_rename_keeps_to_its_own_rig_and_refuses_what_it_cannot_do() {
    let sandbox = studio();
    let (mut client, map) = (Client::start(&sandbox), uri(&sandbox, "configs/maps/giant.toml"));
    sandbox.append("rigs/giant.toml", "[poses.other]\n");
    client.open(&map, &sandbox.read("configs/maps/giant.toml"));
    let mut rename = |line, name: &str| {
        let mut params = at(&map, line, 15);
        params["newName"] = name.into();
        client.ask("textDocument/rename", params)
    };
    let edits = rename(3, "ready").unwrap();
    let mut files: Vec<_> =
        edits["changes"].as_object().unwrap().keys().map(|uri| uri.rsplit('/').take(2).collect::<Vec<_>>()).collect();
    files.sort();
    assert_eq!(files, [["giant.toml", "maps"], ["giant.toml", "rigs"]]);
    for (line, name, why) in [
        (3, "other", "taken"),
        (3, "auto", "cannot"),
        (2, "dwarf", "taken"),
        (2, "../x", "cannot"),
        (2, "ogre", "a file"),
        (0, "x", "only"),
    ] {
        assert!(rename(line, name).unwrap_err().contains(why), "{name}");
    }
}

#[test]
fn the_reviews_limits_are_a_document_too() {
    let sandbox = studio();
    let (mut client, limits) = (Client::start(&sandbox), uri(&sandbox, "configs/review.toml"));
    client.open(&limits, "format = 1\npilot = []\n[limits]\n\n");
    assert!(client.diagnostics(&limits)[0]["message"].as_str().unwrap().contains("\"pilots\""));
    assert!(client.ask("textDocument/completion", at(&limits, 3, 0)).unwrap().to_string().contains("slide"));
}

#[test]
fn other_files_and_odd_requests_do_no_harm() {
    let sandbox = studio();
    let (mut client, other, new) =
        (Client::start(&sandbox), uri(&sandbox, "Cargo.toml"), uri(&sandbox, "configs/stacks/new.toml"));
    client.open(&other, "[package]\n");
    assert_eq!(client.ask("textDocument/completion", at(&other, 1, 0)), Ok(Value::Null));
    assert!(client.ask("workspace/symbol", json!({})).is_err() && client.ask("textDocument/hover", json!({})).is_err());
    client.open(&new, "");
    assert!(client.diagnostics(&new)[0]["message"].as_str().unwrap().contains("format = 1"));
    assert!(
        client
            .ask("textDocument/completion", at(&new, 99, 99))
            .unwrap()
            .as_array()
            .unwrap()
            .iter()
            .any(|item| item["label"] == "format")
    );
}

#[test]
fn no_place_in_a_mangled_document_makes_a_request_fail() {
    let (sandbox, mut random) = (studio(), fastrand::Rng::with_seed(1));
    let mut client = Client::start(&sandbox);
    for _ in 0..60 {
        let file =
            random.choice(["rigs/giant.toml", "configs/maps/giant.toml", "configs/stacks/plain.toml", RULE]).unwrap();
        let mut text = sandbox.read(file);
        let cut = random.usize(..text.len());
        let typed = random.choice(["", "\"", "[", "[[", "{", ".", "=", "\n", "🦴", "'''", "\r"]).unwrap();
        text.replace_range(cut..text.len().min(cut + random.usize(..12)), typed);
        client.open(&uri(&sandbox, file), &text);
        let line = text[..cut].matches('\n').count() as u32;
        for method in ["completion", "hover", "definition", "references"] {
            for column in [0, 1, random.u32(..30), 99] {
                let answer = client.ask(&format!("textDocument/{method}"), at(&uri(&sandbox, file), line, column));
                assert!(answer.is_ok(), "{method} at {line}:{column} of {text:?}");
            }
        }
    }
}

#[test]
fn errors_reach_the_editor_under_its_own_spelling_each_time_that_a_file_is_opened() {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(Sandbox::samples().root(), "game[old]");
    sandbox.edit("game[old]/rigs/stout.toml", "pelvis = \"hip\"", "pelvis = \"hipp\"");
    #[cfg(unix)]
    std::os::unix::fs::symlink("game[old]", sandbox.path("link")).unwrap();
    for folder in ["game[old]", "link"].into_iter().filter(|folder| sandbox.exists(folder)) {
        let (mut client, file) = (Client::start(&sandbox), format!("{folder}/rigs/stout.toml"));
        for _ in 0..2 {
            client.open(&uri(&sandbox, &file), &sandbox.read(&file));
            assert!(client.diagnostics(&uri(&sandbox, &file)).to_string().contains("hipp"));
            client.tell("textDocument/didClose", json!({ "textDocument": { "uri": uri(&sandbox, &file) } }));
        }
    }
}

#[test]
fn the_shipped_schemas_are_current() {
    let sandbox = Sandbox::empty();
    sandbox.run(&["schemas", "schemas"]).ok();
    assert_eq!(sandbox.files("schemas").len(), 7);
    for file in sandbox.files("schemas") {
        let shipped = std::fs::read_to_string(repository().join(&file)).unwrap();
        assert!(shipped.lines().eq(sandbox.read(&file).lines()), "{file} is out of date: run `just generate`");
    }
}
