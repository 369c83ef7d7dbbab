//! A scripted HTTP server, for the answers that the real worker cannot be made to give.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::Sandbox;

/// As a status, it makes the mock say nothing until the client gives up.
pub const STALL: u16 = 0;

#[derive(Clone, Debug)]
pub struct Request {
    pub route: String,
    pub authorization: Option<String>,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Every answer names a route of the mock itself as its `Location`.
    pub fn answering(mut answer: impl FnMut(&Request) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream);
                let (status, body) = answer(&request);
                requests.lock().unwrap().push(request);
                if status == STALL {
                    stream.read_to_end(&mut Vec::new()).ok();
                } else {
                    let headers = format!("Location: /moved\r\nConnection: close\r\nContent-Length: {}", body.len());
                    write!(stream, "HTTP/1.1 {status} Scripted\r\n{headers}\r\n\r\n{body}").ok();
                }
            }
        });
        mock
    }

    pub fn configure(&self, sandbox: &Sandbox) {
        sandbox.write(".hermes/agentmemory.json", format!(r#"{{"url": "{}/", "secret": "legacy"}}"#, self.url));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn routes(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.route).collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut fields = head.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(field, _)| field.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Request {
        route: head[0].split(' ').nth(1).unwrap().trim_start_matches("/agentmemory/").into(),
        authorization: header("authorization"),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    }
}
