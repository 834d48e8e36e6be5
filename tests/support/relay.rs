//! An SMTP server on loopback that can refuse, drop or stall at any stage.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Greeting,
    Hello,
    StartTls,
    Login,
    Sender,
    Recipient,
    Data,
    /// The whole message has arrived, and has not been answered.
    Body,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Accept,
    Reply(&'static str),
    Drop,
    /// Says nothing until the client goes.
    Stall,
}

#[derive(Clone)]
pub struct Received {
    pub to: String,
    pub raw: String,
    pub encrypted: bool,
    pub login: Option<String>,
}

/// Is given the stage and the client's line.
type Script = Box<dyn FnMut(Stage, &str) -> Act + Send>;

struct Shared {
    script: Mutex<Script>,
    received: Mutex<Vec<Received>>,
    tls: Option<Arc<rustls::ServerConfig>>,
    implicit_tls: bool,
}

pub struct Relay {
    pub port: u16,
    shared: Arc<Shared>,
}

trait Wire: Read + Write {}
impl<T: Read + Write> Wire for T {}

impl Relay {
    pub fn start() -> Self {
        Self::with(None, false)
    }

    /// Also returns its authority's certificate.
    pub fn with_tls(implicit: bool) -> (Self, String) {
        let (config, authority) = tls_for_loopback();
        (Self::with(Some(config), implicit), authority)
    }

    fn with(tls: Option<Arc<rustls::ServerConfig>>, implicit_tls: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script: Mutex<Script> = Mutex::new(Box::new(|_, _| Act::Accept));
        let relay = Self {
            port: listener.local_addr().unwrap().port(),
            shared: Arc::new(Shared { script, received: Mutex::default(), tls, implicit_tls }),
        };
        let shared = Arc::clone(&relay.shared);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || shared.converse(&stream));
            }
        });
        relay
    }

    pub fn script(&self, script: impl FnMut(Stage, &str) -> Act + Send + 'static) {
        *self.shared.script.lock().unwrap() = Box::new(script);
    }

    pub fn behave(&self) {
        self.script(|_, _| Act::Accept);
    }

    /// A `[mail]` table, to which more keys can be added.
    pub fn settings(&self, tls: &str) -> String {
        let port = self.port;
        format!(
            "\n[mail]\ntransport = \"smtp\"\nhost = \"127.0.0.1\"\nport = {port}\ntls = \"{tls}\"\nfrom = \"HPC <hpc@example.org>\"\ndomain = \"example.org\"\n"
        )
    }

    pub fn received(&self) -> Vec<Received> {
        self.shared.received.lock().unwrap().clone()
    }

    pub fn forget(&self) {
        self.shared.received.lock().unwrap().clear();
    }

    /// Sorted, without the domain.
    pub fn recipients(&self) -> Vec<String> {
        let mut all: Vec<_> =
            self.received().iter().map(|mail| mail.to.replace("@example.org", "")).collect();
        all.sort();
        all
    }
}

impl Shared {
    fn wire(&self, stream: &TcpStream, encrypted: bool) -> io::Result<BufReader<Box<dyn Wire>>> {
        Ok(BufReader::new(match self.tls.as_ref().filter(|_| encrypted) {
            Some(tls) => Box::new(rustls::StreamOwned::new(
                rustls::ServerConnection::new(Arc::clone(tls)).unwrap(),
                stream.try_clone()?,
            )),
            None => Box::new(stream.try_clone()?),
        }))
    }

    fn converse(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut mail = Received {
            to: String::new(),
            raw: String::new(),
            encrypted: self.implicit_tls,
            login: None,
        };
        let mut wire = self.wire(stream, mail.encrypted)?;
        let (mut stage, mut line) = (Some(Stage::Greeting), String::new());
        loop {
            let act =
                stage.map_or(Act::Accept, |stage| (self.script.lock().unwrap())(stage, &line));
            // A relay that dies or hangs after the body may well have stored it.
            if stage == Some(Stage::Body) && !matches!(act, Act::Reply(_)) {
                self.received.lock().unwrap().push(mail.clone());
            }
            let reply = match (act, stage) {
                (Act::Drop, _) => return stream.shutdown(std::net::Shutdown::Both),
                (Act::Stall, _) => return io::copy(&mut wire, &mut io::sink()).map(drop),
                (Act::Reply(reply), _) => reply,
                (_, Some(Stage::Greeting)) => "220 relay",
                (_, Some(Stage::Hello)) if self.tls.is_some() => {
                    "250-relay\r\n250-STARTTLS\r\n250 AUTH PLAIN XOAUTH2"
                }
                (_, Some(Stage::Hello)) => "250-relay\r\n250 AUTH PLAIN XOAUTH2",
                (_, Some(Stage::Login)) => "235 welcome",
                (_, Some(Stage::Data)) => "354 go on",
                (_, Some(Stage::Quit)) => "221 bye",
                (_, Some(Stage::StartTls)) => "220 ready",
                _ => "250 ok",
            };
            wire.get_mut().write_all(format!("{reply}\r\n").as_bytes())?;
            wire.get_mut().flush()?;
            if stage == Some(Stage::StartTls) {
                (wire, mail.encrypted) = (self.wire(stream, true)?, true);
            }
            line.clear();
            if reply.starts_with("354") {
                mail.raw.clear();
                while !mail.raw.ends_with("\r\n.\r\n") {
                    if wire.read_line(&mut mail.raw)? == 0 {
                        return Ok(());
                    }
                }
                mail.raw = mail.raw[..mail.raw.len() - 3].replace("\r\n..", "\r\n.");
                stage = Some(Stage::Body);
                continue;
            }
            if wire.read_line(&mut line)? == 0 {
                return Ok(());
            }
            let verbs = [
                ("EHLO", Stage::Hello),
                ("STARTTLS", Stage::StartTls),
                ("AUTH", Stage::Login),
                ("MAIL", Stage::Sender),
                ("RCPT", Stage::Recipient),
                ("DATA", Stage::Data),
                ("QUIT", Stage::Quit),
            ];
            stage =
                verbs.into_iter().find(|(verb, _)| line.starts_with(verb)).map(|(_, stage)| stage);
            match stage {
                Some(Stage::Recipient) => {
                    mail.to = line.split(['<', '>']).nth(1).unwrap_or_default().to_owned()
                }
                Some(Stage::Login) => {
                    mail.login = line.split_whitespace().nth(2).map(str::to_owned)
                }
                _ => {}
            }
        }
    }
}

/// With the certificate of the authority that signed the server's.
pub fn tls_for_loopback() -> (Arc<rustls::ServerConfig>, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "site authority");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key);
    (Arc::new(config.unwrap()), authority.pem())
}
