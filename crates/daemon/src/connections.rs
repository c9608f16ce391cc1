//! Limits the number of connections, since each costs memory and a file handle before it has shown a token.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::server::{Connected, TcpIncoming};

/// For each address. With the silent connections, both addresses stay within the 1,024 files that a process usually
/// gets.
const MAX_CONNECTIONS: usize = 256;
/// Those that have sent nothing yet take no place, so they cannot keep a client out. Past this, the oldest is closed.
const MAX_SILENT: usize = 128;
/// Without a pause, a process that is out of files would spend a whole core on trying again.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

pub(crate) struct Connection {
    stream: TcpStream,
    _place: OwnedSemaphorePermit,
}

/// Past the limit, a connection is closed as soon as it sends anything.
pub(crate) fn limited(mut incoming: TcpIncoming) -> ReceiverStream<io::Result<Connection>> {
    let ((admitted, connections), places) = (mpsc::channel(MAX_CONNECTIONS), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    tokio::spawn(async move {
        let mut silent: VecDeque<JoinHandle<()>> = VecDeque::new();
        loop {
            let stream = tokio::select! {
                Some(accepted) = incoming.next() => accepted,
                () = admitted.closed() => return silent.iter().for_each(JoinHandle::abort),
            };
            let Ok(stream) = stream else {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            silent.retain(|waiting| !waiting.is_finished());
            if silent.len() >= MAX_SILENT {
                silent.pop_front().iter().for_each(JoinHandle::abort);
            }
            let (admitted, places) = (admitted.clone(), places.clone());
            silent.push_back(tokio::spawn(async move {
                let has_spoken = stream.peek(&mut [0]).await.is_ok_and(|bytes| bytes > 0);
                if let Some(place) = has_spoken.then(|| places.try_acquire_owned().ok()).flatten() {
                    _ = admitted.send(Ok(Connection { stream, _place: place })).await;
                }
            }));
        }
    });
    ReceiverStream::new(connections)
}

impl Connected for Connection {
    type ConnectInfo = <TcpStream as Connected>::ConnectInfo;

    fn connect_info(&self) -> Self::ConnectInfo {
        self.stream.connect_info()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
