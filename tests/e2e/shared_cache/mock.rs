//! An HTTP server on loopback that stands in for a bucket, and answers as it is reported.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub enum Answer {
    /// A status, more header lines, and a body.
    With(u16, String, Vec<u8>),
    Never,
    /// Promises a body and sends none.
    HeadersAlone,
}

pub fn error(status: u16, code: &str) -> Answer {
    let body = format!("<Error><Code>{code}</Code><CanonicalRequest>token:hush-token</CanonicalRequest></Error>");
    Answer::With(status, String::new(), body.into())
}

pub struct Mock {
    pub endpoint: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` is given the method and the path.
    pub fn start(answer: impl Fn(&str, &str) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (answer, requests) = (Arc::new(answer), mock.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, requests) = (answer.clone(), requests.clone());
                std::thread::spawn(move || serve(&stream, &*answer, &requests));
            }
        });
        mock
    }

    /// The method of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(&str, &str) -> Answer, requests: &Mutex<Vec<String>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0);
    reader.read_exact(&mut vec![0; length]).ok()?;
    let words: Vec<&str> = head.first()?.split(' ').collect();
    requests.lock().unwrap().push(words[0].to_owned());
    let headers = |status: u16, length: usize, more: &str| {
        let usual = "connection: close\r\netag: \"1\"\r\nlast-modified: Thu, 01 Jan 2026 00:00:00 GMT";
        format!("HTTP/1.1 {status} -\r\n{usual}\r\ncontent-length: {length}\r\n{more}\r\n").into_bytes()
    };
    let sent = match answer(words[0], words[1]) {
        Answer::With(status, more, body) => [headers(status, body.len(), &more), body].concat(),
        Answer::Never => Vec::new(),
        Answer::HeadersAlone => headers(200, 1000, ""),
    };
    stream.write_all(&sent).ok()?;
    // Until the client hangs up.
    reader.read_to_end(&mut Vec::new()).ok().map(drop)
}
