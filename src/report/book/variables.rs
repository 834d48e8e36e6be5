//! Which variables a template uses. Rendering would show only those of the branches that it takes.

use std::collections::BTreeSet;

use handlebars::Template;
use handlebars::template::{Parameter, TemplateElement};
use serde_json::Value;

/// As they are written, such as `held.cores`.
pub fn used_by(template: &Template) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    template.elements.iter().for_each(|element| add_element(element, &mut names));
    names
}

fn add_element(element: &TemplateElement, names: &mut BTreeSet<String>) {
    let (TemplateElement::Expression(call)
    | TemplateElement::HtmlExpression(call)
    | TemplateElement::HelperBlock(call)) = element
    else {
        return;
    };
    let name = call.params.is_empty().then_some(&call.name);
    for parameter in name.into_iter().chain(&call.params).chain(call.hash.values()) {
        match parameter {
            Parameter::Subexpression(inner) => add_element(inner.as_element(), names),
            _ => {
                let written = parameter.as_name().unwrap_or("this");
                let path = written.trim_start_matches("../").trim_start_matches("this.");
                if path != "this" && !path.starts_with('@') {
                    names.insert(path.to_owned());
                }
            }
        }
    }
    for inner in call.template.iter().chain(&call.inverse) {
        names.extend(used_by(inner));
    }
}

/// Whether a path leads anywhere, from the top or from an entry of a list.
pub fn has(variables: &Value, path: &str) -> bool {
    let lists = variables.as_object().into_iter().flatten().filter_map(|(_, it)| it.as_array());
    let leads_anywhere =
        |start: &Value| path.split('.').try_fold(start, |at, key| at.get(key)).is_some();
    leads_anywhere(variables) || lists.filter_map(|list| list.first()).any(leads_anywhere)
}
