//! Files that a browser sends.

use rigcast_proto::v1::{AddUploadsRequest, UploadRequest};
use tonic::Code;

use super::running::{Watch, call};
use crate::harness::{Sandbox, repository};

#[test]
fn files_come_in_parts_and_one_that_is_broken_keeps_out_no_other() {
    let sandbox = Sandbox::empty();
    sandbox.write("rigcast.toml", "format = 1\n");
    let watch = Watch::start(&sandbox);
    let send = |path: &str, offset: usize, data: &[u8]| {
        let request = UploadRequest { batch: "a".into(), path: path.into(), offset: offset as u64, data: data.into() };
        call(watch.client().upload(request)).map(drop).map_err(|status| status.code())
    };
    let [character, clip] = ["characters/slim.glb", "clips/wave.glb"]
        .map(|file| std::fs::read(repository().join("assets").join(file)).unwrap());
    for path in ["../slim.glb", "/slim.glb", "a/.git/slim.glb"] {
        assert_eq!(send(path, 0, &character), Err(Code::InvalidArgument));
    }
    send("slim.glb", 0, &character[..1000]).unwrap();
    assert_eq!(send("slim.glb", 2000, &character[2000..]), Err(Code::Aborted));
    send("slim.glb", 1000, &character[1000..]).unwrap();
    send("day one/wave.glb", 0, &clip).unwrap();
    send("broken.fbx", 0, b"not a model").unwrap();

    let added =
        call(watch.client().add_uploads(AddUploadsRequest { batch: "a".into(), ..Default::default() })).unwrap();
    assert!(added.diagnostics.iter().any(|problem| problem.file == "broken.fbx"), "{added:?}");
    assert_eq!(watch.settle().fresh, 1);
    assert!(sandbox.exists("out/slim/day one/wave.glb") && sandbox.bytes("assets/characters/slim.glb") == character);
}
