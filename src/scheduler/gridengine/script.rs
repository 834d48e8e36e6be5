//! `#$` lines in a user's own script.

use super::{complexes, write};
use crate::input::fields::clock_seconds;
use crate::model::{Edit, Per, Request, Seconds};
use crate::scheduler::directives::header::{Grammar, Header, Item, Typed};
use crate::scheduler::directives::syntax::{Part, Stated, Syntax, Variable};
use crate::scheduler::lines::Lines;

pub const SYNTAX: Syntax = Syntax {
    grammar: Grammar { prefix: "#$", reads_past_commands: true, items },
    name: "-N",
    script_name: |name, _| name,
    stated,
    lines,
    variables: &[Variable::always("NSLOTS", Part::Cores), Variable::always("NHOSTS", Part::Nodes)],
};

/// The stock short names of complexes, which the records spell out.
const SHORTCUTS: [(&str, &str); 2] = [("-l mf", "-l mem_free"), ("-l vf", "-l virtual_free")];

fn items<'s>(option: &Typed<'s>) -> Vec<Item<'s>> {
    let spelt_out = |item: Item<'s>| match SHORTCUTS.iter().find(|(short, _)| *short == item.key) {
        Some((_, long)) => Item { key: (*long).into(), ..item },
        None => item,
    };
    match (option.name, &option.values[..]) {
        ("-l", lists) => {
            lists.iter().flat_map(|list| option.list("-l", list)).map(spelt_out).collect()
        }
        // The environment's name stays as it is, wildcard and all.
        ("-pe", [_, slots]) => vec![option.item("-pe", slots)],
        (name, _) => vec![option.item(name, option.value())],
    }
}

fn stated(header: &Header, request: &Request) -> Option<Stated> {
    let asked = &request.memory_request;
    let memory = header.get(&format!("-l {}", asked.name)).and_then(complexes::size);
    Some(Stated {
        cores: if header.has("-pe") { header.count("-pe") } else { Some(1) },
        memory: memory.map(|written| (written, asked.per.unwrap_or(Per::Core))),
        time_limit: header.get("-l h_rt").and_then(clock_seconds).and_then(Seconds::checked),
        ..Stated::default()
    })
}

/// The records quote the request, so the lines need nothing of the script.
fn lines(_: &Header, request: &Request, edit: &Edit) -> Lines {
    write::lines(request, edit)
}
