//! A Prometheus that misbehaves, and how it is asked. `tests/extra` has a real one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::support::cluster::Cluster;
use crate::support::relay::tls_for_loopback;
use crate::support::running::{Job, Watched, busy};
use crate::support::work::work;

const EMPTY: &str = r#"{"status":"success","data":{"resultType":"matrix","result":[]}}"#;

fn answer(stream: impl Read + Write, status: u16, body: &str) -> std::io::Result<String> {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request)? > 0 {}
    let length =
        request.split("content-length: ").nth(1).and_then(|rest| rest.lines().next()?.parse().ok());
    reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request)?;
    let head =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
    write!(reader.get_mut(), "{head}\r\n\r\n{body}")?;
    Ok(request)
}

/// Returns its port, and the requests that it has had.
fn serve(
    status: u16,
    body: &'static str,
    tls: Option<Arc<rustls::ServerConfig>>,
) -> (u16, Arc<Mutex<Vec<String>>>) {
    let (listener, requests) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
    let found = (listener.local_addr().unwrap().port(), requests.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut requests = requests.lock().unwrap();
            requests.extend(match tls.clone().map(rustls::ServerConnection::new) {
                Some(session) => {
                    answer(rustls::StreamOwned::new(session.unwrap(), stream), status, body)
                }
                None => answer(stream, status, body),
            });
        }
    });
    found
}

/// With 200 GPU jobs that have no reading in accounting, and someone who wastes cores.
fn site(server: &str) -> Cluster {
    let heron = Cluster::new(&format!("prometheus = {{ exporter = \"dcgm\", {server} }}\n"));
    let on_gpus = work("ana", "--gres=gpu:2 -c 8 --mem=40G").busy(6.0).peak(30.0).runs(200);
    heron.site.write(
        "logs/week",
        crate::support::work::log(1, &[on_gpus, work("ben", "-c 24 --mem=24G")]),
    );
    heron
}

#[test]
fn a_bad_answer_leaves_gpus_unmeasured_with_a_note_and_the_audit_goes_on() {
    let partial = r#"{"status":"success","data":{"result":[]},"warnings":["a store is down"]}"#;
    for (status, body, note) in [
        (200, EMPTY, "full readings for none of the GPU jobs"),
        (200, partial, "may be partial: a store is down"),
        (200, &EMPTY[..40], "no whole answer"),
        (302, "", "status 302"),
        (401, "Unauthorized", "check `token_file`"),
        (422, r#"{"status":"error","error":"too many samples"}"#, "too many samples"),
    ] {
        let (port, requests) = serve(status, body, None);
        let heron = site(&format!("url = \"http://127.0.0.1:{port}\""));
        heron.site.weekly(1, "").exits(0).says(note);
        assert_eq!(heron.cases(), ["ben low-cpu notified"]);
        heron.digest().says("Prometheus");
        assert!(requests.lock().unwrap().len() <= 3 * 8, "three a day, and none for each job");
    }
}

/// Thanos, Mimir and VictoriaMetrics can round any other range down, and answer for other moments.
#[test]
fn every_range_starts_and_ends_at_a_multiple_of_its_step() {
    let (port, requests) = serve(200, EMPTY, None);
    let mut watched = Watched::new("slurm", "");
    let server =
        format!("prometheus = {{ exporter = \"dcgm\", url = \"http://127.0.0.1:{port}\" }}");
    watched.heron.configure("", &format!("format = \"slurm\"\n{server}"), "");
    watched.time = 427;
    watched.pass(&[Job { held: "cpu=4,gres/gpu=2", ..busy(7, "ana") }], "");
    let by_watch = requests.lock().unwrap().len();
    site(&format!("url = \"http://127.0.0.1:{port}\"")).site.weekly(1, "").exits(0);

    let requests = requests.lock().unwrap();
    assert!(0 < by_watch && by_watch < requests.len());
    for request in requests.iter() {
        let value = |name| {
            request.split(name).nth(1).unwrap().split('&').next().unwrap().parse::<i64>().unwrap()
        };
        let step = value("&step=");
        assert_eq!([value("&start=") % step, value("&end=") % step], [0, 0], "{request}");
    }
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let heron =
        site(&format!("url = \"http://{}\", timeout = \"1s\"", silent.local_addr().unwrap()));
    heron.site.weekly(1, "").exits(0).says("timeout");
}

#[test]
fn the_token_goes_over_tls_to_a_server_that_is_trusted_and_no_other() {
    let (config, authority) = tls_for_loopback();
    let (port, requests) = serve(200, EMPTY, Some(config));
    for trust in ["", ", ca_file = \"ca.pem\""] {
        let heron = site(&format!(
            "url = \"https://127.0.0.1:{port}/prom/\", token_file = \"token\"{trust}"
        ));
        heron.site.write("token", "\u{feff}sesame\r\n");
        heron.site.write("ca.pem", &authority);
        let ran = heron.site.run("check").exits(1).says("FAIL prometheus");
        assert_eq!(ran.out.contains("certificate"), trust.is_empty(), "{}", ran.out);
        assert_eq!(requests.lock().unwrap().is_empty(), trust.is_empty());
    }
    let first = &requests.lock().unwrap()[0];
    assert!(
        first.starts_with("POST /prom/api/v1/query_range ") && first.contains("Bearer sesame\r\n"),
        "{first}"
    );
}

#[test]
fn settings_that_would_give_a_secret_away_are_refused() {
    for (server, cause) in [
        ("url = \"http://prometheus.example.org\", token_file = \"token\"", "unencrypted"),
        ("url = \"https://ana:sesame@prometheus.example.org\"", "take the password out"),
        ("url = \"prometheus.example.org\"", "`url` must be"),
    ] {
        assert!(!site(server).site.run("rules").exits(2).says(cause).err.contains("sesame"));
    }
}
