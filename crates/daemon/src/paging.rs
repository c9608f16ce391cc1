//! Cuts long lists into messages that any client accepts.

use prost::Message;
use rigcast_proto::v1::Page;

/// A quarter of gRPC's usual limit, since the item that crosses it still goes in.
const BATCH_BYTES: usize = 1 << 20;
const DEFAULT_PAGE: usize = 500;
const MAX_PAGE: usize = 5000;

pub fn batches<T: Message>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || Some(fill(&mut items, usize::MAX, T::encoded_len)).filter(|batch| !batch.is_empty()))
}

/// One page of `items`, whose keys must rise, and the token of the next.
pub fn page<K: AsRef<str>, T: Message>(page: Option<Page>, items: impl Iterator<Item = (K, T)>) -> (Vec<T>, String) {
    let Page { size, token } = page.unwrap_or_default();
    let size = if size == 0 { DEFAULT_PAGE } else { MAX_PAGE.min(size as usize) };
    let mut items = items.skip_while(|(key, _)| key.as_ref() < token.as_str());
    let taken = fill(&mut items, size, |(_, item)| item.encoded_len());
    let next = items.next().map(|(key, _)| key.as_ref().to_owned());
    (taken.into_iter().map(|(_, item)| item).collect(), next.unwrap_or_default())
}

/// The first key that a page can hold, for lists that can seek.
pub fn start(page: &Option<Page>) -> std::ops::RangeFrom<String> {
    page.as_ref().map(|page| page.token.clone()).unwrap_or_default()..
}

fn fill<T>(items: &mut impl Iterator<Item = T>, most: usize, size_of: impl Fn(&T) -> usize) -> Vec<T> {
    let (mut taken, mut bytes) = (Vec::new(), 0);
    while taken.len() < most && bytes < BATCH_BYTES {
        let Some(item) = items.next() else { break };
        bytes += size_of(&item);
        taken.push(item);
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page_of(names: &[&str], token: &str) -> (Vec<String>, String) {
        page(Some(Page { size: 2, token: token.into() }), names.iter().map(|name| (name, name.to_string())))
    }

    #[test]
    fn a_token_outlives_its_item() {
        assert_eq!(page_of(&["a", "b", "c", "d"], ""), (vec!["a".into(), "b".into()], "c".into()));
        assert_eq!(page_of(&["b", "d"], "c"), (vec!["d".into()], String::new()));
    }

    #[test]
    fn large_items_make_short_batches() {
        let lengths: Vec<_> = batches(vec!["x".repeat(BATCH_BYTES / 2); 5]).map(|batch| batch.len()).collect();
        assert_eq!(lengths, [2, 2, 1]);
    }
}
