//! The protocol's loop: messages in, answers and diagnostics out.

use std::collections::BTreeMap;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::{Sender, after, never, select};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notification_types, Notification as _};
use lsp_types::request::{self as request_types, Request as _};
use lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidOpenTextDocumentParams, TextDocumentIdentifier, Url,
};
use rigcast_config::{find_root, slashed};
use serde_json::{Value, from_value, json};

use crate::daemon_link::{self, DaemonEvent};
use crate::project::Project;
use crate::text::path_of;
use crate::view::kind_of;
use crate::{complete, fixes, hover, navigate, problems};

/// Checking waits for this pause in typing.
const PAUSE: Duration = Duration::from_millis(40);

type Failure = Box<dyn Error + Send + Sync>;

struct Server {
    projects: BTreeMap<PathBuf, Project>,
    events: Sender<(PathBuf, DaemonEvent)>,
    can_move_files: bool,
}

/// Serves on standard input and output. True if the client ended it in good order.
pub fn serve() -> Result<bool, Failure> {
    // The I/O threads are not joined: a client may keep standard input open after `exit`.
    let (connection, _threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let about = json!({ "name": "rigcast", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let client = &params["capabilities"]["workspace"];
    if client["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        let pattern = format!("**/*.{{toml,{}}}", rigcast_formats::READABLE.join(","));
        let options = json!({ "watchers": [{ "globPattern": pattern }] });
        let watch = json!({ "id": "files", "method": notification_types::DidChangeWatchedFiles::METHOD, "registerOptions": options });
        let request = Request::new(
            0.into(),
            request_types::RegisterCapability::METHOD.into(),
            json!({ "registrations": [watch] }),
        );
        connection.sender.send(request.into())?;
    }
    let operations = client["workspaceEdit"]["resourceOperations"].as_array();
    let (events, from_daemons) = crossbeam_channel::bounded(16);
    let can_move_files = operations.is_some_and(|operations| operations.contains(&"rename".into()));
    let mut server = Server { projects: BTreeMap::new(), events, can_move_files };
    loop {
        let pause =
            if server.projects.values().any(|project| project.needs_publishing) { after(PAUSE) } else { never() };
        select! {
            recv(connection.receiver) -> message => match message {
                Ok(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(true),
                Ok(Message::Request(request)) => connection.sender.send(server.answer(request).into())?,
                Ok(Message::Notification(notification)) if notification.method == notification_types::Exit::METHOD => return Ok(false),
                Ok(Message::Notification(notification)) => _ = server.handle_notification(notification),
                Ok(Message::Response(_)) => {}
                Err(_) => return Ok(false),
            },
            recv(from_daemons) -> events => server.handle_daemon_event(events?),
            recv(pause) -> _ => {
                for project in server.projects.values_mut().filter(|project| project.needs_publishing) {
                    for params in catch_unwind(AssertUnwindSafe(|| project.take_changed_diagnostics())).unwrap_or_default() {
                        connection.sender.send(Notification::new(notification_types::PublishDiagnostics::METHOD.into(), params).into())?;
                    }
                }
            }
        }
    }
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
        "completionProvider": { "triggerCharacters": ["\"", "'", ".", "[", "/", ":"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "codeActionProvider": { "codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX] },
    })
}

impl Server {
    /// The project and file name of a document of ours; `None` for any other file.
    fn find(&mut self, uri: &Url) -> Option<(&mut Project, String)> {
        let path = path_of(uri)?;
        let top = path.ancestors().skip(1).find(|folder| folder.join(rigcast_config::MANIFEST).is_file())?;
        let file = Some(slashed(path.strip_prefix(top).ok()?)).filter(|file| kind_of(file).is_some())?;
        let project = self.projects.entry(find_root(top).ok()?).or_insert_with_key(|root| {
            daemon_link::follow(root.clone(), self.events.clone());
            Project::open(root, top)
        });
        Some((project, file))
    }

    fn handle_notification(&mut self, Notification { method, params }: Notification) -> Option<()> {
        match method.as_str() {
            notification_types::DidOpenTextDocument::METHOD => {
                let document = from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
                let (project, file) = self.find(&document.uri)?;
                project.open_file(&file, document.uri, document.text);
            }
            notification_types::DidChangeTextDocument::METHOD => {
                let mut change = from_value::<DidChangeTextDocumentParams>(params).ok()?;
                let (project, file) = self.find(&change.text_document.uri)?;
                project.set_text(&file, change.text_document.uri, change.content_changes.pop()?.text);
            }
            notification_types::DidCloseTextDocument::METHOD => {
                let (project, file) = self.find(&document_of(&params).ok()?)?;
                project.close(&file);
            }
            notification_types::DidSaveTextDocument::METHOD | notification_types::DidChangeWatchedFiles::METHOD => {
                self.projects.values_mut().for_each(Project::note_disk_changed);
            }
            _ => {}
        }
        Some(())
    }

    fn handle_daemon_event(&mut self, (root, events): (PathBuf, DaemonEvent)) {
        match (self.projects.get_mut(&root), events) {
            (Some(project), DaemonEvent::Reviews(reviews)) => project.set_findings(problems::findings(&reviews)),
            (Some(project), DaemonEvent::FilesChanged) => project.note_disk_changed(),
            (None, _) => {}
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let fail = |code: ErrorCode, message: String| Response::new_err(id.clone(), code as i32, message);
        match catch_unwind(AssertUnwindSafe(|| self.dispatch(&method, params))) {
            Ok(Ok(result)) => Response::new_ok(id, result),
            Ok(Err(Refusal::Unknown)) => fail(ErrorCode::MethodNotFound, format!("rigcast does not offer {method}")),
            Ok(Err(Refusal::Malformed(error))) => fail(ErrorCode::InvalidParams, error.to_string()),
            Ok(Err(Refusal::Cannot(why))) => fail(ErrorCode::RequestFailed, why),
            Err(_) => fail(ErrorCode::InternalError, "rigcast failed on this request; its log has the details".into()),
        }
    }

    fn dispatch(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        let can_move_files = self.can_move_files;
        let uri = document_of(&params)
            .map_err(|error| if method.starts_with("textDocument/") { error.into() } else { Refusal::Unknown })?;
        let Some((project, file)) = self.find(&uri) else { return Ok(Value::Null) };
        let (view, diagnostics) = project.view();
        let position = || from_value(params["position"].clone());
        Ok(match method {
            request_types::Completion::METHOD => json!(complete::complete(view, &file, position()?)),
            request_types::HoverRequest::METHOD => json!(hover::hover(view, &file, position()?)),
            request_types::GotoDefinition::METHOD => json!(navigate::definition(view, &file, position()?)),
            request_types::References::METHOD => {
                json!(navigate::references(view, &file, position()?, params["context"]["includeDeclaration"] == true))
            }
            request_types::PrepareRenameRequest::METHOD => json!(navigate::prepare_rename(view, &file, position()?)?),
            request_types::Rename::METHOD => {
                let new: String = from_value(params["newName"].clone())?;
                json!(navigate::rename(view, &file, position()?, &new, can_move_files)?)
            }
            request_types::CodeActionRequest::METHOD => {
                json!(fixes::fixes(view, diagnostics, &file, from_value::<CodeActionParams>(params)?.range))
            }
            _ => return Err(Refusal::Unknown),
        })
    }
}

fn document_of(params: &Value) -> serde_json::Result<Url> {
    from_value::<TextDocumentIdentifier>(params["textDocument"].clone()).map(|document| document.uri)
}

enum Refusal {
    Unknown,
    Malformed(serde_json::Error),
    Cannot(String),
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error)
    }
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Cannot(why)
    }
}
