//! The delay that `rigcast live` adds: from a frame's first datagram until the result's last one is back, over loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rigcast_live::{Assembler, Frame, Sender};
use rigcast_puppet::Motion;
use rigcast_samples::Mannequin;

use crate::measure::percentile;
use crate::pairs::{NO_CORPUS, character};
use crate::report::Target::AtMost;
use crate::{Bench, Report};

const FPS: f64 = 60.0;
const FRAMES: usize = 600;
/// The first frames bind the performer's skeleton, and show how the stream is split.
const WARM_UP: usize = 30;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn delays(bench: &Bench, target: &std::path::Path) -> Result<Vec<f64>> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_read_timeout(Some(Duration::from_millis(100)))?;
    let mut command = bench.rigcast(["live", "--json", "--vmc", "0", "--send", &socket.local_addr()?.to_string()]);
    let mut live = Running(command.arg(target).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let announced =
        BufReader::new(live.0.stdout.as_mut().context("no output")?).lines().next().context("it did not start")??;
    let address = serde_json::from_value(serde_json::from_str::<serde_json::Value>(&announced)?["address"].take())?;

    let asset = rigcast_formats::Asset::from_scene(Mannequin::ACTOR.performing(Motion::Walk));
    let (actor, walk) = (character(&asset)?, &asset.scene.clips[0]);
    let to_model = actor.spec().space().file_to_model();
    let sender = Sender::new(address, (actor.skeleton(), &actor.roles()), &actor.posed(&actor.t_pose()), to_model)?;
    let (mut assembler, mut datagram, mut delays) = (Assembler::default(), [0; 2048], Vec::new());
    for time in (0..WARM_UP + FRAMES).map(|frame| frame as f64 / FPS) {
        let datagrams = sender.datagrams(&walk.pose_at(actor.skeleton(), time % walk.duration), &Frame::at(time));
        let sent = Instant::now();
        datagrams.iter().try_for_each(|datagram| socket.send_to(datagram, address).map(drop))?;
        while let Ok(length) = socket.recv(&mut datagram)
            && assembler.receive(&datagram[..length], time).is_empty()
        {}
        delays.push(sent.elapsed().as_secs_f64() * 1e3);
        assembler.flush();
        std::thread::sleep(Duration::from_secs_f64(1.0 / FPS));
    }
    Ok(delays.split_off(WARM_UP))
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("live", NO_CORPUS);
        return Ok(());
    };
    for (name, file) in [("the female", "m2m_female.glb"), ("the bunny", "m2m_bunny.glb")] {
        let delays = delays(bench, &corpus.join("characters").join(file))?;
        report.check(
            &format!("live, VMC in to VMC out, a walk on {name}, median"),
            AtMost(2.0, " ms"),
            percentile(&delays, 50),
        );
        report.figure(&format!("live, VMC in to VMC out, a walk on {name}, p99"), percentile(&delays, 99), " ms");
    }
    Ok(())
}
