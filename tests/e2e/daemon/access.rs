//! Who may call, and what a call may touch. The outside here is a second temporary folder.

use ::rigcast_client::SendToken;
use rigcast_proto::v1::rigcast_client::RigcastClient;
use rigcast_proto::v1::*;
use tonic::Code;
use tonic::transport::Endpoint;

use super::running::{Watch, block, call, drain};
use super::studio::{JOBS, RULE, rule, studio};
use crate::harness::Sandbox;

#[test]
fn a_call_needs_the_token_whose_file_is_private() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let written: serde_json::Value = serde_json::from_slice(&sandbox.bytes(".rigcast/daemon.json")).unwrap();
    let (address, token) = (written["address"].as_str().unwrap(), written["token"].as_str().unwrap());
    assert!(address.starts_with("127.0.0.1:") && token.len() == 64 && written["pid"] == watch.child.id());
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(sandbox.path(".rigcast/daemon.json")).unwrap()) & 0o777,
        0o600
    );

    let channel = block(Endpoint::from_shared(format!("http://{address}")).unwrap().connect()).unwrap();
    assert_eq!(
        call(RigcastClient::new(channel.clone()).stop(StopRequest {})).unwrap_err().code(),
        Code::Unauthenticated
    );
    for (sent, code) in [("", Some(Code::Unauthenticated)), (&token[1..], Some(Code::Unauthenticated)), (token, None)] {
        let mut client = RigcastClient::with_interceptor(channel.clone(), SendToken(sent.into()));
        assert_eq!(call(client.get_status(GetStatusRequest {})).err().map(|status| status.code()), code);
    }
    assert!(!watch.log().contains(token));
}

#[test]
fn another_address_needs_tls() {
    let sandbox = studio();
    sandbox.run(&["watch", "--remote", "127.0.0.1:0"]).exits(2).says("--tls-cert");
    sandbox.write("not.pem", "no certificate");
    sandbox
        .run(&["watch", "--remote", "127.0.0.1:0", "--tls-cert", "not.pem", "--tls-key", "not.pem"])
        .fails()
        .says("PEM");
    assert!(!sandbox.exists(".rigcast/daemon.json"));
}

#[test]
fn no_call_leaves_the_workspace() {
    let (sandbox, outside) = (studio(), Sandbox::empty());
    outside.write("other.toml", "format = 1\n");
    let (watch, up) = (Watch::start(&sandbox), format!("../{}", outside.root().file_name().unwrap().to_str().unwrap()));
    let get = |path: &str| call(watch.client().get_document(GetDocumentRequest { path: path.into() }));
    let edit = |path: &str, text: String| {
        let version = get(path).map(|read| read.version).unwrap_or_default();
        call(watch.client().edit_document(EditDocumentRequest { path: path.into(), version, text }))
            .map_err(|status| status.code())
    };
    let preview = |path: &str, text: String| {
        call(watch.client().preview(PreviewRequest { output: JOBS[0].into(), unsaved: [(path.into(), text)].into() }))
    };
    let fetch = |output: &str| {
        call(watch.client().fetch_output(FetchOutputRequest { output: output.into() })).unwrap_err().code()
    };

    let absolute = outside.path("other.toml").display().to_string();
    let strays = [
        absolute,
        format!("{up}/other.toml"),
        format!("rigs/../{up}/other.toml"),
        format!("rigs/a\\..\\..\\{up}\\other.toml"),
    ];
    for path in strays.iter().map(String::as_str).chain([".rigcast/daemon.json", "clips/nod.bvh", "rigs//a.toml", ""]) {
        assert_eq!(get(path).unwrap_err().code(), Code::InvalidArgument, "{path}");
        assert_eq!(edit(path, String::new()), Err(Code::InvalidArgument));
        assert_eq!(preview(path, String::new()).unwrap_err().code(), Code::InvalidArgument);
        assert_eq!(fetch(path), Code::NotFound);
    }
    let wider = format!("format = 1\nfolders = [\"{up}\"]\n");
    assert_eq!(edit("rigcast.toml", wider.clone()), Err(Code::PermissionDenied));
    assert_eq!(preview("rigcast.toml", wider).unwrap_err().code(), Code::PermissionDenied);
    for line in [format!("location = '{up}'"), "write = true".into()] {
        assert_eq!(edit("rigcast.toml", format!("format = 1\n[shared_cache]\n{line}")), Err(Code::PermissionDenied));
    }
    edit("rigcast.toml", "format = 1\ncache_mb = 100\n".into()).unwrap();

    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink(outside.root(), sandbox.path("configs/clips")).unwrap();
        assert_eq!(get("configs/clips/other.toml").unwrap_err().code(), Code::PermissionDenied);
        assert_eq!(edit("configs/clips/new/one.toml", String::new()), Err(Code::PermissionDenied));
        outside.write("other.bvh", sandbox.bytes("clips/nod.bvh"));
        symlink(outside.path("other.bvh"), sandbox.path("other.bvh")).unwrap();
        let describe = DescribeRigRequest { rig: "dwarf".into(), asset: "other.bvh".into(), ..Default::default() };
        assert_eq!(call(watch.client().describe_rig(describe)).unwrap_err().code(), Code::PermissionDenied);
        assert_eq!(edit("rigcast.toml", "format = 1\nfolders = 'configs/clips'".into()), Err(Code::PermissionDenied));
        outside.remove("other.bvh");
        sandbox.remove(JOBS[0]);
        super::running::soon("the output is a link", || {
            _ = std::fs::remove_file(sandbox.path(JOBS[0]));
            symlink(outside.path("other.toml"), sandbox.path(JOBS[0])).is_ok() && watch.settle().failed == 1
        });
        assert_eq!(fetch(JOBS[0]), Code::PermissionDenied);
    }
    let escaping = rule("\"dwarf\"").replace("out/", &format!("{up}/"));
    assert!(drain(preview(RULE, escaping.clone()).unwrap())[0].failed);
    edit(RULE, escaping).unwrap();
    assert!(watch.settle().errors > 0);
    assert_eq!(std::fs::read_dir(outside.root()).unwrap().count(), 1);
    assert_eq!(outside.read("other.toml"), "format = 1\n");
}

#[test]
fn messages_and_streams_are_bounded() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let huge = EditDocumentRequest { path: "rigs/huge.toml".into(), version: String::new(), text: "#".repeat(5 << 20) };
    assert!(call(watch.client().edit_document(huge)).is_err());
    assert!(!sandbox.exists("rigs/huge.toml"));

    let mut clients: Vec<_> = (0..5).map(|_| block(::rigcast_client::connect(sandbox.root())).unwrap()).collect();
    let request = SubscribeRequest { topics: vec![Topic::Files.into()], ..SubscribeRequest::default() };
    let streams: Vec<_> = (0..1025).map(|n| call(clients[n % 5].subscribe(request.clone()))).collect();
    assert_eq!(
        streams
            .iter()
            .map(|stream| stream.as_ref().err().map(|status| status.code()))
            .position(|code| code == Some(Code::ResourceExhausted)),
        Some(1024)
    );
    assert_eq!(watch.totals().fresh, 4);
    drop(streams);
    super::running::soon("their places are free again", || call(watch.client().subscribe(request.clone())).is_ok());
}
