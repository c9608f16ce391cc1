//! The page's files, which the build script put into the program.

use std::borrow::Cow;

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

/// Each file's name and bytes, or why there are none.
const BUNDLE: Result<&[(&str, &[u8])], &str> = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

pub async fn serve(uri: Uri) -> Response {
    let name = Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    match read(name) {
        Ok(Some(bytes)) => ([(header::CONTENT_TYPE, media_type(name))], bytes).into_response(),
        Ok(None) => StatusCode::NOT_FOUND.into_response(),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, without_page(why)).into_response(),
    }
}

fn read(name: &str) -> Result<Option<Cow<'static, [u8]>>, &'static str> {
    // For work on the page, with no Rust build for each change.
    if let Some(folder) = std::env::var_os("RIGCAST_PAGE").filter(|_| cfg!(debug_assertions)) {
        let file = std::fs::read_dir(folder).into_iter().flatten().flatten().find(|file| file.file_name() == name);
        return Ok(file.and_then(|file| std::fs::read(file.path()).ok()).map(Cow::Owned));
    }
    Ok(BUNDLE?.iter().find(|(known, _)| *known == name).map(|(_, bytes)| Cow::Borrowed(*bytes)))
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("txt") => "text/plain; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    }
}

fn without_page(why: &str) -> String {
    format!(
        "This rigcast was built without its page. All else works.\n\n{why}\n\n\
         Then build rigcast again. In a checkout, first run `cargo clean --release -p rigcast-daemon`;\n\
         with `cargo install`, add `--force`.\n"
    )
}
