//! What a browser gets, and how a person comes to it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use rigcast_client::DaemonInfo;

use super::running::{Watch, soon};
use super::studio::studio;
use crate::harness::{Reaped, Run};

/// The whole response to one HTTP/1.1 request, in lower case.
fn ask(info: &DaemonInfo, start: &str, headers: &[&str], body: &[u8]) -> String {
    let mut stream = TcpStream::connect(info.address).unwrap();
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!("{start} HTTP/1.1\r\n{headers}connection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    _ = stream.write_all(&[head.as_bytes(), body].concat());
    let mut response = Vec::new();
    _ = stream.read_to_end(&mut response);
    String::from_utf8_lossy(&response).to_lowercase()
}

/// `GetStatus` by gRPC-Web.
fn status(info: &DaemonInfo, token: &str, headers: &[&str]) -> String {
    let authorization = format!("authorization: Bearer {token}");
    let headers = [headers, &["content-type: application/grpc-web+proto", &authorization]].concat();
    ask(info, "POST /rigcast.v1.Rigcast/GetStatus", &headers, &[0; 5])
}

fn page_token(info: &DaemonInfo) -> &str {
    info.page.strip_prefix(&format!("http://{}/?token=", info.address)).unwrap()
}

#[test]
fn a_browser_needs_the_token_and_the_pages_own_host_and_origin() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let (info, token) = (&watch.info, page_token(&watch.info));
    let (host, origin) = (format!("host: {}", info.address), format!("origin: http://{}", info.address));

    assert!(status(info, token, &[&host, &origin]).contains("grpc-status:0"));
    assert!(status(info, &info.token, &[&host]).contains("grpc-status:0"));
    assert!(status(info, token, &["host: localhost:9", "origin: http://localhost:9"]).contains("grpc-status:0"));
    assert!(status(info, &token[1..], &[&host, &origin]).contains("grpc-status: 16"));
    let foreign: [&[&str]; 6] = [
        &["host: elsewhere.test", "origin: http://elsewhere.test"],
        &["host: localhost.elsewhere.test:80"],
        &[&host, "origin: http://elsewhere.test"],
        &[&host, "origin: http://127.0.0.1:9"],
        &[&host, "origin: null"],
        &[],
    ];
    for headers in foreign {
        assert!(status(info, token, headers).starts_with("http/1.1 403"), "{headers:?}");
        assert!(ask(info, "GET /", headers, &[]).starts_with("http/1.1 403"), "{headers:?}");
    }

    // The page itself, or where it was built with no Node, what to install.
    let page = ask(info, "GET /?token=none", &[&host], &[]);
    assert!(page.contains("<!doctype html>") || page.contains("built without its page"), "{page}");
    assert!(page.contains("content-security-policy: default-src 'self';") && !page.contains("unsafe-"));
    assert!(page.contains("referrer-policy: no-referrer") && !page.contains("access-control-allow"));
    for path in ["/rigcast.toml", "/../rigcast.toml", "/.rigcast/page.json"] {
        assert!(!ask(info, &format!("GET {path}"), &[&host], &[]).starts_with("http/1.1 200"));
    }
    assert!(!watch.log().contains(token));
}

#[test]
fn the_pages_address_outlives_the_daemon_unless_its_port_is_taken() {
    let sandbox = studio();
    let info = || Watch::launch(&sandbox, &[]).info.clone();
    // Another test may be given the port between two daemons.
    let pairs = (0..5).map(|_| [info(), info()]);
    let [first, second] = pairs.into_iter().find(|[a, b]| a.address == b.address).expect("the port never came back");
    assert!(first.page == second.page && first.token != second.token);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&sandbox.path(".rigcast/page.json").metadata().unwrap()) & 0o77, 0);

    let _taken = TcpListener::bind(second.address);
    assert_ne!(page_token(&info()), page_token(&second));
    sandbox.write(".rigcast/page.json", "{\"port\": 0, \"token\": \"\"}");
    assert_eq!(page_token(&info()).len(), page_token(&first).len());
}

#[test]
fn no_port_or_token_comes_from_a_file_that_a_repository_can_carry() {
    let (first, second) = (studio(), studio());
    let theirs = Watch::launch(&first, &[]).info.clone();
    assert!(!first.read(".rigcast/page.json").contains(page_token(&theirs)));
    let planted = "a".repeat(page_token(&theirs).len());
    let forged = format!("{{\"port\": {}, \"token\": \"{planted}\"}}", theirs.address.port());
    for carried in [first.read(".rigcast/page.json"), forged] {
        second.write(".rigcast/page.json", carried);
        let ours = Watch::launch(&second, &[]).info.clone();
        assert!(ours.address != theirs.address && ![page_token(&theirs), &planted].contains(&page_token(&ours)));
    }
}

#[test]
fn connections_are_capped_and_silent_ones_keep_nobody_out() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let (info, host) = (&watch.info, format!("host: {}", watch.info.address));
    let connect = |first_bytes: &[u8]| {
        let mut stream = TcpStream::connect(info.address).unwrap();
        _ = stream.write_all(first_bytes);
        stream
    };
    let is_served = || status(info, &info.token, &[&host]).contains("grpc-status:0");
    let mut silent: Vec<TcpStream> = (0..300).map(|_| connect(b"")).collect();
    assert!(is_served());
    assert_eq!(silent[0].read(&mut [0]).unwrap_or(0), 0);
    drop(silent);
    let mut speaking = Vec::new();
    soon("every place is taken", || {
        speaking.extend((0..20).map(|_| connect(b"GET / HTTP/1.1\r\n")));
        !is_served()
    });
    // The daemon closes those past its limit, and leaves the others waiting for the rest of their request.
    let is_open = |stream: &&TcpStream| {
        stream.set_nonblocking(true).unwrap();
        stream.peek(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    };
    soon("the connections past the limit are closed", || {
        (240..=256).contains(&speaking.iter().filter(is_open).count())
    });
    drop(speaking);
    soon("the places are free again", is_served);
}

#[test]
fn open_starts_a_daemon_and_gives_its_address() {
    let sandbox = Reaped(studio());
    let first = sandbox.0.run(&["open", "--print", "--json"]).ok().json();
    let info = DaemonInfo::find(sandbox.0.root()).unwrap();
    assert!(first["started"] == true && first["page"] == info.page);
    assert!(!sandbox.0.read(".rigcast/daemon.log").contains(page_token(&info)));
    assert_eq!(sandbox.0.run(&["open", "--print"]).ok().stdout.trim(), info.page);

    // Only there does a variable choose the browser.
    if cfg!(target_os = "linux") {
        let browser = sandbox.0.path("browser");
        sandbox.0.write("browser", "#!/bin/sh\necho \"$1\" > opened.tmp && /bin/mv opened.tmp opened\n");
        Run::of(std::process::Command::new("chmod").arg("+x").arg(&browser)).ok();
        Run::of(sandbox.0.command(&["open"]).env("BROWSER", &browser).env("PATH", "")).ok();
        crate::harness::wait_for("the browser", || sandbox.0.exists("opened").then_some(()));
        assert_eq!(sandbox.0.read("opened").trim(), info.page);
    }
}
