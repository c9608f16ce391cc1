//! `rigcast live`: a VMC stream onto a character, shown in the browser, sent on and recorded.

mod recording;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use rigcast_build::{LiveTarget, Retarget};
use rigcast_config::Diagnostic;
use rigcast_daemon::LiveView;
use rigcast_formats::Pick;
use rigcast_live::{Frame, Listener, Performer, Player, Sender, Take};
use serde_json::json;

use super::retarget::frame_rate;
use super::watch::interval;
use crate::context::{Context, Outcome, Usage};
use crate::digest::brief;
use crate::signals::{Hangup, stop_signal};

/// How soon a request to stop is heard, while no frame comes.
const STOP_CHECK: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Args {
    /// The character
    target: PathBuf,
    /// The UDP port that the stream is sent to
    #[arg(long, value_name = "PORT", default_value_t = 39539)]
    vmc: u16,
    /// The address to listen on; 0.0.0.0 lets a phone or another machine send
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    /// Write the take to this file at the end; its extension picks the format
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,
    /// Stop this long after the first frame [default: at Ctrl+C]
    #[arg(long, value_name = "N", value_parser = interval)]
    seconds: Option<Duration>,
    /// Send the character's motion on, as VMC
    #[arg(long, value_name = "HOST:PORT")]
    send: Option<String>,
    /// Open the page in the browser
    #[arg(long)]
    open: bool,
    /// `default`, `fk`, or a stack file
    #[arg(long, value_name = "NAME", default_value = "default")]
    stack: String,
    /// Apply this profile of the stack
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The target's rig file
    #[arg(long, value_name = "FILE")]
    target_rig: Option<PathBuf>,
    /// Which character, where the target's file holds several
    #[arg(long, value_name = "NAME")]
    target_character: Option<String>,
    /// The recording's frames a second [default: the stream's]
    #[arg(long, value_name = "N", value_parser = frame_rate, requires = "record")]
    fps: Option<f64>,
    /// Record the skeleton and the clip alone
    #[arg(long, requires = "record")]
    no_mesh: bool,
    /// Replace a recording that is there already
    #[arg(long, requires = "record")]
    force: bool,
}

impl Args {
    fn request(&self) -> Retarget {
        Retarget {
            source: "the stream".into(),
            target: self.target.clone(),
            output: self.record.clone().unwrap_or_else(|| "unrecorded.glb".into()),
            stack: self.stack.clone(),
            profiles: self.profile.iter().cloned().collect(),
            fps: self.fps,
            mesh: !self.no_mesh,
            target_rig: self.target_rig.clone(),
            target_character: self.target_character.clone().map_or(Pick::Only, Pick::Named),
            ..Retarget::default()
        }
    }
}

fn sender(to: &str, target: &LiveTarget, listening: SocketAddr) -> anyhow::Result<Sender> {
    // Most receivers listen on IPv4 alone, and `localhost` may list IPv6 first.
    let address = to.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let address = address.ok_or_else(|| Usage(format!("{to} is no address; give one such as 127.0.0.1:39540")))?;
    if address.port() == listening.port() && (address.ip().is_loopback() || address.ip() == listening.ip()) {
        return Err(Usage("--send names the port that is listened on, so the stream would feed itself".into()).into());
    }
    let character = &target.rig.character;
    let mut to_model = character.spec().space().file_to_model();
    to_model.translation.y -= character.floor();
    let (roles, t_pose) = (character.roles(), character.posed(&character.t_pose()));
    Sender::new(address, (character.skeleton(), &roles), &t_pose, to_model).context("cannot open a socket to send from")
}

/// Shows and sends on the newest frame. Nothing that goes wrong here may end a take.
struct Monitor<'a> {
    target: &'a LiveTarget<'a>,
    profile: Option<&'a str>,
    view: LiveView,
    sender: Option<Sender>,
    player: Player,
}

impl Monitor<'_> {
    fn player(target: &LiveTarget, profile: Option<&str>, performer: Performer) -> anyhow::Result<Player> {
        let retargeter = target.retargeter(&performer.scene)?;
        Ok(Player::new(performer, &retargeter, profile)?)
    }

    fn play(&mut self, first: &Frame, frame: &Frame) -> anyhow::Result<()> {
        if !self.player.performer.fits(frame) {
            self.player = Self::player(self.target, self.profile, Performer::new(first, frame))?;
        }
        let pose = self.player.play(frame)?;
        let sent = self.sender.iter().try_for_each(|sender| sender.send(&pose, frame));
        self.view.show(&pose);
        sent.context("cannot send the stream on")
    }
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    args.record.iter().try_for_each(|path| recording::check(path, &args.target, args.force))?;
    let address = SocketAddr::new(args.listen, args.vmc);
    let listener = Listener::bind(address).map_err(|cause| {
        Diagnostic::error(format!("cannot listen on {address}: {cause}")).with_help("choose another port with --vmc")
    })?;
    let (request, profile) = (args.request(), args.profile.as_deref());
    let (target, warnings) = LiveTarget::open(&request)?;
    context.report(&brief(&warnings));
    // A body of usual proportions shows at once whether this character can be driven.
    let player = Monitor::player(&target, profile, Performer::new(&Frame::default(), &Frame::default()))?;
    let sender = args.send.as_ref().map(|to| sender(to, &target, listener.address)).transpose()?;

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let stopped = runtime.spawn(runtime.block_on(async { stop_signal(Hangup::Stops) })?);
    let name = args.target.file_name().unwrap_or_default().to_string_lossy();
    let view = runtime.block_on(LiveView::start(&name, &target.rig))?;
    context.say(format_args!("listening for VMC on {}; Ctrl+C ends it\nsee it at {}", listener.address, view.address));
    context.emit(&json!({ "address": listener.address, "page": view.address }));
    if args.open && webbrowser::open(&view.address).is_err() {
        context.log("no browser could be opened; paste the address into one");
    }

    let mut monitor = Monitor { target: &target, profile, view, sender, player };
    let (mut take, mut first, mut has_warned) = (Take::default(), None::<(Frame, Instant)>, false);
    let is_over = |began: &Instant| args.seconds.is_some_and(|seconds| began.elapsed() >= seconds);
    while !stopped.is_finished() && !take.is_full() && !first.as_ref().is_some_and(|(_, began)| is_over(began)) {
        let frames = listener.frames(STOP_CHECK);
        let Some(newest) = frames.last() else { continue };
        let (first, _) = first.get_or_insert_with(|| {
            announce(&Performer::new(&frames[0], newest), context);
            (frames[0].clone(), Instant::now())
        });
        if let Err(error) = monitor.play(first, newest)
            && !std::mem::replace(&mut has_warned, true)
        {
            context.report(&[Diagnostic::warning(format!("{error:#}"))]);
        }
        frames.into_iter().filter(|_| args.record.is_some()).for_each(|frame| take.push(frame));
    }
    listener.frames(Duration::ZERO).into_iter().for_each(|frame| take.push(frame));
    drop((monitor, listener));
    args.record.as_ref().map_or(Ok(Outcome::Done), |path| recording::write(target, take, path, context))
}

fn announce(performer: &Performer, context: &Context) {
    context.log("the stream has begun");
    if performer.rests_in_first_frame {
        let warning =
            Diagnostic::warning("its bones are not normalised, so its first frame is taken for the rest pose");
        context.report(&[warning.with_help("start in a T-pose, or have the sender use normalised (VRM 0) bones")]);
    }
}
