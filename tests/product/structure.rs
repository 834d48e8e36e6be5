//! The shape of `src/`: which file may use which. Code that is only for tests is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};

/// A module imports only from rows above its own.
const ROWS: &[&[&str]] = &[
    &["model"],
    &["input"],
    &["records", "prometheus"],
    &["scheduler"],
    &["launcher", "script"],
    &["tally"],
    &["audit"],
    &["followup", "watch"],
    &["store"],
    &["report"],
    &["mail"],
    &["config"],
    &["weekly"],
    &["demo"],
    &["commands"],
];
const CORE: &[&str] = &[
    "model",
    "input",
    "records",
    "prometheus",
    "scheduler",
    "launcher",
    "script",
    "tally",
    "audit",
    "followup",
    "watch",
];

/// The names along a path, such as `["model", "job", "Job"]`.
type Names = Vec<String>;

/// What one file declares and mentions. Paths are as written.
#[derive(Default)]
struct Source {
    /// Each name that a `use` brings in. A glob is under `*`.
    imports: Vec<(String, Names)>,
    /// The paths that it uses, rather than only passes on.
    used: Vec<Names>,
    /// The paths in its patterns and comparisons.
    compared: Vec<Names>,
    comparing: bool,
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        other => other.path().is_ident("test"),
    })
}

fn flatten(tree: &syn::UseTree, mut path: Names, imports: &mut Vec<(String, Names)>) {
    let mut import = |ident: &syn::Ident, alias: Option<&syn::Ident>| {
        let mut path = path.clone();
        path.extend((ident != "self").then(|| ident.to_string()));
        let name = alias.map_or(path.last().unwrap().clone(), ToString::to_string);
        imports.push((name, path));
    };
    match tree {
        syn::UseTree::Name(name) => import(&name.ident, None),
        syn::UseTree::Rename(rename) => import(&rename.ident, Some(&rename.rename)),
        syn::UseTree::Glob(_) => imports.push(("*".into(), path)),
        syn::UseTree::Group(group) => {
            group.items.iter().for_each(|item| flatten(item, path.clone(), imports))
        }
        syn::UseTree::Path(step) => {
            path.push(step.ident.to_string());
            flatten(&step.tree, path, imports);
        }
    }
}

impl Source {
    fn while_comparing(&mut self, comparing: bool, walk: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.comparing, comparing);
        walk(self);
        self.comparing = before;
    }
}

impl Visit<'_> for Source {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !is_for_tests(&item.attrs) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let mut imports = Vec::new();
        flatten(&item.tree, Vec::new(), &mut imports);
        if matches!(item.vis, syn::Visibility::Inherited) {
            self.used.extend(imports.iter().map(|(_, path)| path.clone()));
        }
        self.imports.extend(imports);
    }

    /// `pub(super)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Names = path.segments.iter().map(|step| step.ident.to_string()).collect();
        if self.comparing {
            self.compared.push(names.clone());
        }
        // A lone name in lower case is a variable, even if a module has the same one.
        if names.len() > 1 || names[0].starts_with(char::is_uppercase) {
            self.used.push(names);
        }
        visit::visit_path(self, path);
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        self.while_comparing(true, |source| visit::visit_pat(source, pattern));
    }

    fn visit_expr_binary(&mut self, binary: &syn::ExprBinary) {
        let compares = matches!(binary.op, syn::BinOp::Eq(_) | syn::BinOp::Ne(_));
        self.while_comparing(compares, |source| visit::visit_expr_binary(source, binary));
    }

    /// Most macros take expressions, and most patterns can be read as one.
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let arguments = syn::parse_str(&format!("[{}]", call.tokens));
        if let Ok(arguments) = arguments.or_else(|_| syn::parse_str(&as_match(call))) {
            self.while_comparing(call.path.is_ident("matches"), |source| {
                source.visit_expr(&arguments)
            });
        }
    }
}

/// The arguments of a `matches!` as an expression.
fn as_match(call: &syn::Macro) -> String {
    let arguments = call.tokens.to_string();
    let (value, pattern) = arguments.split_once(',').unwrap_or_default();
    format!("match {value} {{ {pattern} => () }}")
}

/// Every file, by the path of its module.
struct Crate(BTreeMap<Names, Source>);

impl Crate {
    fn read() -> Self {
        let mut files = Self(BTreeMap::new());
        files.add_folder(&PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        files
    }

    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            let inner = [module, &[name.to_owned()]].concat();

            if path.is_dir() {
                self.add_folder(&path, &inner);
            } else if path.extension().is_some_and(|end| end == "rs")
                && !["lib", "main", "tests"].contains(&name)
            {
                let mut source = Source::default();
                source.visit_file(
                    &syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap(),
                );
                self.0.insert(if name == "mod" { module.to_vec() } else { inner }, source);
            }
        }
    }

    /// The file that defines what `path` means in `module`, through any re-exports.
    fn define(&self, module: &[String], path: &[String]) -> Names {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(first)].concat();
        let imports = self.0.get(module).map_or(&[][..], |source| &source.imports);
        let import = imports.iter().find(|(name, path)| name == first && path[0] != *first);

        match (first.as_str(), import) {
            ("crate", _) => self.define(&[], rest),
            ("self", _) => self.define(module, rest),
            ("super", _) => self.define(&module[..module.len() - 1], rest),
            (_, Some((_, path))) if rest.is_empty() || !self.0.contains_key(&child) => {
                self.define(module, &[path, rest].concat())
            }
            _ if self.0.contains_key(&child) => self.define(&child, rest),
            _ => module.to_vec(),
        }
    }

    fn used_by(&self, module: &Names) -> BTreeSet<Names> {
        let files = self.0[module].used.iter().map(|path| self.define(module, path));
        files.filter(|file| file != module && self.0.contains_key(file)).collect()
    }

    /// The shortest way from each of these modules' files back to itself, where there is one.
    fn circles(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let uses: BTreeMap<_, _> = self.0.keys().map(|file| (file, self.used_by(file))).collect();
        let files = self.0.keys().filter(|file| is_wanted(&file[0]));
        files.filter_map(|file| way_back(file, &uses)).collect()
    }
}

fn way_back(start: &Names, uses: &BTreeMap<&Names, BTreeSet<Names>>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut ways = std::collections::VecDeque::from([(start, start.join("::"))]);

    while let Some((file, way)) = ways.pop_front() {
        for next in uses[file].iter().filter(|next| seen.insert(*next)) {
            let way = format!("{way} -> {}", next.join("::"));
            if next == start {
                return Some(way);
            }
            ways.push_back((next, way));
        }
    }
    None
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_module_imports_only_from_rows_above() {
    let row = |file: &Names| ROWS.iter().position(|row| row.contains(&file[0].as_str())).unwrap();
    let files = Crate::read();

    let mut faults = Vec::new();
    for (file, source) in &files.0 {
        let passed_on = source.imports.iter().map(|(_, path)| files.define(file, path));
        for used in passed_on.chain(files.used_by(file)) {
            if used[0] != file[0] && row(&used) >= row(file) {
                faults.push(format!("{} uses {}", file.join("::"), used.join("::")));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn the_outer_layers_have_no_import_circle() {
    assert_none(&Crate::read().circles(|module| !CORE.contains(&module)));
}

#[test]
fn the_core_has_no_import_circle() {
    assert_none(&Crate::read().circles(|module| CORE.contains(&module)));
}

fn asks_which_scheduler(is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut faults = Vec::new();
    for (file, source) in Crate::read().0 {
        for path in &source.compared {
            if let [.., kind, variant] = &path[..]
                && ["Dialect", "Format"].contains(&kind.as_str())
                && variant.starts_with(char::is_uppercase)
                && file[0] != "scheduler"
                // People name a job as their scheduler spells its id.
                && file != ["records", "job_id"]
                && is_wanted(&file[0])
            {
                faults.push(format!("{} asks for {kind}::{variant}", file.join("::")));
            }
        }
    }
    faults
}

#[test]
fn the_outer_layers_do_not_ask_which_scheduler_it_is() {
    assert_none(&asks_which_scheduler(|module| !CORE.contains(&module)));
}

#[test]
fn the_core_does_not_ask_which_scheduler_it_is() {
    assert_none(&asks_which_scheduler(|module| CORE.contains(&module)));
}
