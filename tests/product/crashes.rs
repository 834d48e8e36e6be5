//! Kills the run at many points, and has the relay misbehave at each stage, then runs it again.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const STAGES: [Stage; 7] = [
    Stage::Greeting,
    Stage::Hello,
    Stage::Sender,
    Stage::Recipient,
    Stage::Data,
    Stage::Body,
    Stage::Quit,
];
const ACTS: [Act; 5] =
    [Act::Accept, Act::Drop, Act::Stall, Act::Reply("451 later"), Act::Reply("554 no")];

/// Returns whether the process died of the signal.
fn disturbed_run(site: &Site, relay: &Relay, seed: usize, whole_run: Duration) -> bool {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let (at, act) = (STAGES[seed % STAGES.len()], ACTS[seed / STAGES.len() % ACTS.len()]);
    let mut passes = if matches!(at, Stage::Greeting | Stage::Hello | Stage::Quit) {
        0
    } else {
        random.i32(0..4)
    };
    let (reached, has_reached) = mpsc::channel();
    relay.script(move |stage, _| {
        passes -= i32::from(stage == at);
        if stage == at && passes == -1 {
            reached.send(()).map_or(act, |()| act)
        } else {
            Act::Accept
        }
    });
    let words = format!("run --now {}", monday(11) + 3600);
    let mut child =
        site.command(&words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // At any moment of a run; as the relay misbehaves; or, unless it hangs, never.
    let kill = match random.u8(0..3) {
        0 => {
            std::thread::sleep(whole_run.mul_f64(random.f64()));
            true
        }
        mode => {
            has_reached.recv_timeout(Duration::from_secs(60)).is_err()
                || mode == 1
                || act == Act::Stall
        }
    };
    if kill {
        child.kill().unwrap();
    }
    child.wait().unwrap().code().is_none()
}

fn trials(seeds: impl Iterator<Item = usize>) {
    let relay = Relay::start();
    let fresh_site = |relay: &Relay| {
        let site = Site::new(&format!(
            "{CLUSTER}{}admins = [\"admins@example.org\"]",
            relay.settings("none")
        ));
        site.write("logs/week", log(10, &["ana", "ben", "cy", "di"].map(serial)));
        site
    };
    // Only to spread the kills over a run; nothing is asserted of the time.
    let started = Instant::now();
    fresh_site(&relay).weekly(10, "").exits(0);
    let (whole_run, mut killed, mut endings) =
        (started.elapsed(), 0, std::collections::BTreeMap::<String, u32>::new());

    for seed in seeds {
        relay.forget();
        let site = fresh_site(&relay);
        killed += u32::from(disturbed_run(&site, &relay, seed, whole_run));
        relay.behave();
        site.weekly(10, "");
        site.run(&format!("send --now {}", monday(11) + 9 * 3600)).exits(0);

        let (recipients, messages) = (relay.recipients(), site.json("contacts --all"));
        assert!(
            recipients.windows(2).all(|pair| pair[0] != pair[1]),
            "seed {seed}: {recipients:?}"
        );
        assert_eq!(pick(&messages, &["user"]), ["ana", "ben", "cy", "di", "null"], "seed {seed}");
        for message in &messages {
            let arrived = relay.received().iter().any(|mail| message["address"] == mail.to);
            let status = message["status"].as_str().unwrap();
            assert!(
                matches!((status, arrived), ("sent", true) | ("failed", false) | ("unknown", _)),
                "seed {seed}: {message}"
            );
            *endings.entry(status.to_owned()).or_default() += 1;
        }
        let contacted =
            site.sql("SELECT user FROM v_contacts WHERE status != 'failed' ORDER BY user");
        assert_eq!(site.sql("SELECT user FROM v_cases ORDER BY user"), contacted, "seed {seed}");
        assert_eq!(site.sql("PRAGMA integrity_check"), ["ok"], "seed {seed}");
    }
    println!("killed {killed} times; messages ended as {endings:?}");
    assert!(killed > 0 && endings.contains_key("unknown"));
}

#[test]
fn nobody_is_mailed_twice_or_forgotten() {
    trials(0..STAGES.len() * ACTS.len());
}

#[test]
#[ignore = "takes a minute or two"]
fn nobody_is_mailed_twice_or_forgotten_in_a_thousand_trials() {
    std::thread::scope(|scope| {
        scope.spawn(|| trials(0..500));
        trials(500..1000);
    });
}
