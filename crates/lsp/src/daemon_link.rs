//! Follows a workspace's daemon, whenever one is running, for its review findings and file changes.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::Sender;
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{ListReviewsRequest, Page, Review, SubscribeRequest, Topic};

const RECONNECT: Duration = Duration::from_secs(1);
/// A build sends many events, and the findings are fetched once for all that come this close together.
const GATHER: Duration = Duration::from_millis(200);

pub enum DaemonEvent {
    /// All reviews that have findings; none once the daemon has gone.
    Reviews(Vec<Review>),
    FilesChanged,
}

/// Goes on for as long as the process does.
pub fn follow(root: PathBuf, sender: Sender<(PathBuf, DaemonEvent)>) {
    std::thread::spawn(move || {
        let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return };
        let send = |events| _ = sender.send((root.clone(), events));
        loop {
            if let Ok(client) = runtime.block_on(rigcast_client::connect(&root)) {
                _ = runtime.block_on(listen(client, &send));
                send(DaemonEvent::Reviews(Vec::new()));
            }
            std::thread::sleep(RECONNECT);
        }
    });
}

async fn listen(mut client: rigcast_client::Client, send: &impl Fn(DaemonEvent)) -> Result<(), Box<dyn Error>> {
    let topics = vec![Topic::Jobs.into(), Topic::Files.into()];
    let mut stream = client.subscribe(SubscribeRequest { topics, ..SubscribeRequest::default() }).await?.into_inner();
    while let Some(first) = stream.message().await? {
        let mut files_changed = matches!(first.event, Some(Event::Files(_) | Event::Resync(_)));
        let until = tokio::time::Instant::now() + GATHER;
        while let Ok(Ok(Some(next))) = tokio::time::timeout_at(until, stream.message()).await {
            files_changed |= matches!(next.event, Some(Event::Files(_) | Event::Resync(_)));
        }
        if files_changed {
            send(DaemonEvent::FilesChanged);
        }
        let (mut reviews, mut page) = (Vec::new(), Page::default());
        loop {
            let request = ListReviewsRequest { selection: None, page: Some(page.clone()) };
            let listed = client.list_reviews(request).await?.into_inner();
            reviews.extend(listed.reviews.into_iter().filter(|review| !review.findings.is_empty()));
            page.token = listed.next_page_token;
            if page.token.is_empty() {
                break send(DaemonEvent::Reviews(reviews));
            }
        }
    }
    Ok(())
}
