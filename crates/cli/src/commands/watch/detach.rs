//! Runs the daemon as a process of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, bail};
use rigcast_client::DaemonInfo;
use rigcast_files::{STATE_FOLDER, StateFolder};

use super::Args;

const LOG: &str = "daemon.log";
const OLD_LOG: &str = "daemon.log.old";
const MAX_LOG: u64 = 8 << 20;

/// Returns once the daemon is serving.
pub fn start(root: &Path, args: &Args) -> anyhow::Result<DaemonInfo> {
    let state = StateFolder::of_workspace(root);
    let log = state.open(LOG).with_context(|| format!("cannot write {STATE_FOLDER}/{LOG}"))?;
    let logged_before = log.metadata()?.len() as usize;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["watch", "--detached"]).args(flags(args)).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    cut_loose(&mut command);
    let mut child = command.spawn().context("cannot start the daemon")?;
    while child.try_wait()?.is_none() {
        if let Some(info) = DaemonInfo::find(root).ok().filter(|info| info.pid == child.id()) {
            return Ok(info);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let logged = state.read(LOG)?;
    let logged_text = String::from_utf8_lossy(logged.get(logged_before..).unwrap_or_default());
    bail!("the daemon did not start: {}", logged_text.trim().trim_start_matches("error: "))
}

#[cfg(unix)]
fn cut_loose(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(windows)]
#[allow(unsafe_code)]
fn cut_loose(command: &mut Command) {
    use std::os::windows::{io::AsRawHandle, process::CommandExt};
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    // A child inherits these whatever its own streams are, and a script that reads our output would wait for it to end.
    for handle in
        [std::io::stdin().as_raw_handle(), std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()]
    {
        // SAFETY: It only changes a flag, and fails harmlessly where there is no such stream.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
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
    let state = StateFolder::of_workspace(&root);
    loop {
        if state.find(LOG).and_then(|log| log.metadata().ok()).is_some_and(|log| log.len() > MAX_LOG) {
            _ = state.read(LOG).map(|log| state.write(OLD_LOG, &log));
            _ = state.truncate(LOG);
        }
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}
