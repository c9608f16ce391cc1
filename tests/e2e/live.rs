//! `rigcast live`, fed by rigcast's own sender. `tests/interop/live` uses someone else's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use glam::Vec3;
use rigcast_anim::Scene;
use rigcast_live::{Frame, Listener, Sender};
use rigcast_rig::Character;
use rigcast_samples::{Mannequin, Motion};

use crate::harness::{Run, Sandbox, wait_for};

const TARGET: &str = "assets/characters/tall.glb";

struct Live {
    process: Child,
    address: SocketAddr,
    page: String,
    /// What it sends on.
    results: Listener,
}

impl Drop for Live {
    fn drop(&mut self) {
        _ = self.process.kill();
    }
}

impl Live {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let results = Listener::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let mut command =
            sandbox.command(&["live", TARGET, "--json", "--vmc", "0", "--send", &results.address.to_string()]);
        let mut process = command.args(flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let said: serde_json::Value = serde_json::from_str(&line).unwrap();
        let text = |key: &str| said[key].as_str().unwrap_or_else(|| panic!("{line}")).to_owned();
        Self { process, address: text("address").parse().unwrap(), page: text("page"), results }
    }

    /// Streams the sample walk, each frame once the last has come back, and returns the last result.
    fn walk(&self) -> Frame {
        let walk = Mannequin::ACTOR.performing(Motion::Walk);
        let rig = rigcast_autorig::detect(&walk).unwrap().rig;
        let actor = Character::bind(&rig, &walk.skeleton, &walk.meshes).into_result().unwrap();
        let (t_pose, to_model) = (actor.posed(&actor.t_pose()), rig.space().file_to_model());
        let sender = Sender::new(self.address, (&walk.skeleton, &actor.roles()), &t_pose, to_model).unwrap();
        let send = |time: f64| {
            sender.send(&walk.clips[0].pose_at(&walk.skeleton, time), &Frame::at(time)).unwrap();
            self.results.frames(Duration::from_secs(120)).pop().expect("a result comes back")
        };
        walk.clips[0].timeline().sample_times().into_iter().map(send).collect::<Vec<_>>().pop().unwrap()
    }

    #[cfg(unix)]
    fn interrupt(&mut self) -> Run {
        Run::of(std::process::Command::new("kill").args(["-INT", &self.process.id().to_string()])).ok();
        self.ended()
    }

    fn ended(&mut self) -> Run {
        let code = wait_for("it to end", || self.process.try_wait().unwrap()).code();
        Run {
            code,
            stdout: String::new(),
            stderr: std::io::read_to_string(self.process.stderr.take().unwrap()).unwrap(),
        }
    }
}

/// From the hips to a joint, in metres.
fn offset(scene: &Scene, joint: &str, time: f64) -> Vec3 {
    let world = scene.skeleton.world(&scene.clips[0].pose_at(&scene.skeleton, time));
    let [hips, own] = ["pelvis", joint].map(|name| Vec3::from(world[scene.skeleton.find(name).unwrap()].translation));
    (own - hips) * scene.hints.unit.unwrap()
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_a_take_that_is_like_the_same_clip_from_a_file() {
    let sandbox = Sandbox::samples();
    let mut live = Live::start(&sandbox, &["--record", "take.fbx"]);
    let last = live.walk();
    live.interrupt().ok();
    sandbox.run(&["retarget", "assets/clips/walk.glb", TARGET, "-o", "file.fbx"]).ok();
    let (take, file) = (sandbox.scene("take.fbx"), sandbox.scene("file.fbx"));
    assert_eq!((take.clips[0].fps, take.clips[0].timeline().frames), (30.0, file.clips[0].timeline().frames));
    for (joint, time) in
        ["foot_l", "hand_r", "head"].into_iter().flat_map(|joint| [0.3, 0.9, 1.5].map(|time| (joint, time)))
    {
        assert!(offset(&take, joint, time).distance(offset(&file, joint, time)) < 0.03, "{joint} at {time}");
    }
    let shown = rigcast_live::Performer::new(&last, &last);
    let world = shown.scene.skeleton.world(&shown.pose(&last).collect::<Vec<_>>());
    let [hips, foot] = ["hips", "leftFoot"].map(|role| Vec3::from(world[shown.scene.hints.roles[role]].translation));
    assert!((foot - hips).distance(offset(&file, "foot_l", file.clips[0].duration)) < 0.06);
}

#[test]
fn it_stops_by_itself_and_replaces_no_take_unasked() {
    let sandbox = Sandbox::samples();
    let mut live = Live::start(&sandbox, &["--record", "take.glb", "--seconds", "15"]);
    live.walk();
    live.ended().ok();
    assert!(offset(&sandbox.scene("take.glb"), "foot_l", 0.3).y < -0.7);
    sandbox.run(&["live", TARGET, "--record", "take.glb"]).fails().says("--force");
    sandbox.run(&["live", TARGET, "--record", TARGET, "--force"]).fails().says("it is an input");
    sandbox.run(&["live", TARGET, "--vmc", "0", "--record", "take.txt"]).fails().says("format");
}

#[test]
#[cfg(unix)]
fn a_take_that_cannot_be_written_is_kept_as_it_was_streamed() {
    let sandbox = Sandbox::samples();
    let mut live = Live::start(&sandbox, &["--record", "takes/take.glb"]);
    live.walk();
    sandbox.write("takes/take.glb/in the way", "");
    live.interrupt().fails().says("the stream is kept in");
    let kept = sandbox.files("takes").into_iter().find(|file| file.contains("-stream-")).unwrap();
    sandbox.run(&["retarget", &kept, TARGET, "-o", "again.glb"]).ok().says("69 frames");
    Live::start(&sandbox, &["--record", "none.glb"]).interrupt().fails().says("no frame arrived");
}

#[test]
fn it_listens_on_loopback_and_shows_the_character_only_with_the_token() {
    let sandbox = Sandbox::samples();
    let live = Live::start(&sandbox, &[]);
    assert!(live.address.ip().is_loopback());
    let (host, token) = live.page.trim_start_matches("http://").split_once("/live.html?token=").unwrap();
    let status = |token: &str| {
        let (mut stream, mut line) = (TcpStream::connect(host).unwrap(), [0; 12]);
        write!(stream, "GET /live/mesh HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {token}\r\n\r\n").unwrap();
        stream.read_exact(&mut line).map(|()| line).unwrap()
    };
    assert_eq!([token, "other"].map(status), [*b"HTTP/1.1 200", *b"HTTP/1.1 401"]);
    sandbox.run(&["live", TARGET, "--vmc", &live.address.port().to_string()]).fails().says("choose another port");
}
