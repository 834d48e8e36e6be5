//! What a letter thanks its reader for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::model::{ANY_NAME, Case, Decision, Kind, Stage, text};
use crate::report::advice::{Writer, quoted, thanks_under};
use crate::report::book::Book;

pub struct Thanks {
    /// The scripts that were mended.
    pub names: BTreeSet<String>,
    pub sentences: Vec<String>,
}

impl Thanks {
    pub fn in_decisions(decisions: &[&Decision], book: &Book) -> Self {
        // One change that ends two cases is thanked for once.
        let mut results = BTreeMap::<_, Vec<_>>::new();
        for case in decisions.iter().filter_map(|decision| resolved_by(decision)) {
            let own = results.entry((&case.cluster, mended_in(case, book))).or_default();
            own.extend(thanks_under(&case.rule, &case.cluster, book));
        }

        let names = results.keys().flat_map(|(_, names)| names).cloned().collect();
        let sentence = |((cluster, names), results): ((&String, BTreeSet<String>), Vec<String>)| {
            let names = Vec::from_iter(names.iter().map(|name| quoted(name, book)));
            let cluster = text::printable(cluster);
            book.say(
                "letter.thanks",
                json!({ "names": names, "cluster": cluster, "results": results }),
            )
        };
        Self { names, sentences: results.into_iter().map(sentence).collect() }
    }
}

/// A first notice about other work also thanks them for the work that they have mended.
fn resolved_by(decision: &Decision) -> Option<&Case> {
    let ended = match decision.writes? {
        Kind::Thanks => decision.now.as_ref().or(decision.before.as_ref()),
        Kind::Notice => decision.now.as_ref(),
        _ => None,
    };
    ended.filter(|case| case.stage == Stage::Resolved)
}

/// As our messages named them. Empty where names say nothing.
fn mended_in(case: &Case, book: &Book) -> BTreeSet<String> {
    let mended = || case.about.iter().filter(|told| told.is_mended);
    if mended().any(|told| told.then.stem == ANY_NAME) {
        return BTreeSet::new();
    }
    let writer = Writer::in_full(book);
    mended()
        .map(|told| writer.name(&told.then.stem, told.label.as_ref().unwrap_or(&told.then.stem)))
        .collect()
}
