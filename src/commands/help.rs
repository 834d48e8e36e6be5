//! The list of commands in `--help`, by who uses them.

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("For researchers", &["me", "job", "fix", "rules"]),
    (
        "To look at records, with nothing set up",
        &["demo", "audit", "jobs", "stats", "tune", "backtest"],
    ),
    ("For administrators, to set up", &["init", "check", "preview"]),
    ("For the timers", &["run", "send", "watch", "publish"]),
    (
        "For administrators, week by week",
        &["status", "review", "cases", "contacts", "user", "exempt", "note", "forget", "backup"],
    ),
    ("For directors and group leaders", &["impact", "statement", "report"]),
];

/// clap has one heading for all commands, so each group is laid out as the help of a command of its own.
pub fn grouped(whole: Command) -> Command {
    let mut lists = String::new();
    for (heading, names) in GROUPS {
        let members = names.iter().filter_map(|name| whole.find_subcommand(name)).zip(0..);
        let mut group = Command::new("group")
            .subcommands(members.map(|(command, place)| command.clone().display_order(place)))
            .disable_help_subcommand(true)
            .max_term_width(100)
            .help_template("{subcommands}");
        let list = group.render_help().to_string();
        lists += &format!("{heading}:\n  {}\n\n", list.trim());
    }
    whole.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{lists}General:\n{{options}}{{after-help}}"
    ))
}

#[test]
fn every_command_that_people_type_is_in_one_group() {
    use clap::CommandFactory;

    let whole = crate::commands::command_line::Cli::command();
    let mut all: Vec<_> =
        whole.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
    let mut grouped = GROUPS.map(|(_, names)| names).concat();
    grouped.extend(["hook", "generate", "completions", "man", "probe"]);
    all.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(grouped, all);
}
