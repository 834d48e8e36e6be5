//! sacct asks slurmdbd a further question to name each job's QOS, which can be a third of its time.
//! Where the names are published, it is asked for the numbers.

use std::collections::BTreeMap;

use super::programs::{QUICK, slurm};
use crate::input::command;
use crate::model::text::whole;
use crate::scheduler::settings::ClusterSettings;

pub const FIELD: &str = "QOSRAW";

/// Each QOS by its number. It is empty if they cannot be had.
pub fn names(settings: &ClusterSettings) -> BTreeMap<String, String> {
    let mut sacctmgr = slurm("sacctmgr", settings);
    sacctmgr.args(["-nP", "show", "qos", "format=ID,Name"]);
    let listed = command::output(&mut sacctmgr, QUICK).unwrap_or_default();
    let pairs = listed.lines().filter_map(|line| line.split_once('|'));
    let plain = pairs.filter(|(id, name)| whole(id).is_some() && !name.contains('|'));
    plain.map(|(id, name)| (id.to_owned(), name.to_owned())).collect()
}

/// Makes a reply to a question for `fields` read as if it had named them. No text holds `delimiter`.
pub fn with_names(
    reply: &str,
    fields: &str,
    delimiter: &str,
    names: &BTreeMap<String, String>,
) -> String {
    let fields = Vec::from_iter(fields.split(','));
    let place = fields.iter().position(|field| *field == FIELD);
    // A row's last field and the first of the next are one piece.
    let named = reply.split(delimiter).enumerate().map(|(at, piece)| match piece {
        _ if Some(at % (fields.len() - 1)) != place => piece,
        FIELD => "QOS",
        number => names.get(number).map_or(number, String::as_str),
    });
    Vec::from_iter(named).join(delimiter)
}

#[test]
fn only_that_column_is_renamed() {
    let names = BTreeMap::from([("1".to_owned(), "normal".to_owned())]);
    let reply = "JobID|QOSRAW|NTasks|JobName\n1|1|1|a\nb\n1.0||1|1\n2|7|1|1\n";
    assert_eq!(
        with_names(reply, "JobID,QOSRAW,NTasks,JobName", "|", &names),
        "JobID|QOS|NTasks|JobName\n1|normal|1|a\nb\n1.0||1|1\n2|7|1|1\n"
    );
}
