//! The requests to stop that a command which runs on can hear.

/// What the closing of a Unix terminal does. On Windows it always stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hangup {
    /// It is left as `nohup` may have set it.
    Inherited,
    Ignored,
    Stops,
}

#[cfg(unix)]
pub fn stop_signal(hangup: Hangup) -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Once a signal has been listened for, it no longer ends the process.
    let closed = (hangup != Hangup::Inherited).then(|| signal(SignalKind::hangup())).transpose()?;
    let mut closed = closed.filter(|_| hangup == Hangup::Stops);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { closed.as_mut()?.recv().await } => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal(_hangup: Hangup) -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut broken, mut closed) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = closed.recv() => {}
        }
    })
}
