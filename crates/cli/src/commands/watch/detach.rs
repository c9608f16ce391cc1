//! Runs the daemon as a process of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, bail};
use rigcast_daemon::Contact;

use super::Args;

const LOG: &str = ".rigcast/daemon.log";
const OLD_LOG: &str = ".rigcast/daemon.log.old";
const LARGEST_LOG: u64 = 8 << 20;

/// Returns once the daemon is serving.
pub fn start(root: &Path, args: &Args) -> anyhow::Result<Contact> {
    let path = root.join(LOG);
    let opened =
        fs::create_dir_all(root.join(".rigcast")).and_then(|()| File::options().create(true).append(true).open(&path));
    let log = opened.with_context(|| format!("cannot write {}", path.display()))?;
    let logged_before = log.metadata()?.len() as usize;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["watch", "--detached"]).args(flags(args)).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    let mut child = command.spawn().context("cannot start the daemon")?;
    while child.try_wait()?.is_none() {
        if let Some(contact) = Contact::find(root).ok().filter(|contact| contact.pid == child.id()) {
            return Ok(contact);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let logged = fs::read(&path)?;
    let said = String::from_utf8_lossy(logged.get(logged_before..).unwrap_or_default());
    bail!("the daemon did not start: {}", said.trim().trim_start_matches("error: "))
}

fn flags(args: &Args) -> impl Iterator<Item = OsString> {
    let text = |value: Option<String>| value.map(OsString::from);
    let flags = [
        ("--poll", text(args.poll.map(|poll| poll.as_secs_f64().to_string()))),
        ("--threads", text(args.threads.map(|threads| threads.to_string()))),
        ("--port", text(args.port.map(|port| port.to_string()))),
        ("--remote", text(args.remote.map(|address| address.to_string()))),
        ("--tls-cert", args.tls_cert.clone().map(OsString::from)),
        ("--tls-key", args.tls_key.clone().map(OsString::from)),
    ];
    flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten()
}

/// The log is this process's standard error, so it is emptied rather than replaced.
pub async fn keep_log_small(root: PathBuf) {
    loop {
        if fs::metadata(root.join(LOG)).is_ok_and(|log| log.len() > LARGEST_LOG) {
            _ = fs::copy(root.join(LOG), root.join(OLD_LOG));
            _ = File::create(root.join(LOG));
        }
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}
