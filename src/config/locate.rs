//! Points at the line of a mistake in the settings. The line itself is never quoted, since someone
//! may have put a password on it.

/// The key that a deserializer's message is about: the last one that it ends with, or else the
/// first that it quotes.
pub fn key_in(message: &str) -> Option<&str> {
    let quoted = message.split('`').nth(1);
    let located = message.rsplit_once("in `").and_then(|(_, rest)| rest.split(['`', '.']).next());
    if message.starts_with("unknown field") { quoted } else { located.or(quoted) }
}

pub fn error(file: &str, text: &str, table: &str, key: &str, cause: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let heading = lines
        .iter()
        .position(|line| line.starts_with('[') && line.trim_start_matches('[').starts_with(table));
    let heading = heading.filter(|_| !table.is_empty());
    let sets_key = |line: &&str| {
        !line.starts_with('#')
            && line
                .match_indices(key)
                .any(|(at, _)| line[at + key.len()..].trim_start().starts_with('='))
    };
    let from = heading.unwrap_or(0);
    let line = lines[from..]
        .iter()
        .position(sets_key)
        .filter(|_| !key.is_empty())
        .map(|at| from + at)
        .or(heading);
    let line = line.map(|line| format!(":{}", line + 1)).unwrap_or_default();
    let table = if table.is_empty() { String::new() } else { format!("[{table}] ") };
    format!("{file}{line}: {table}{cause}")
}

pub fn syntax_error(file: &str, text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let on_line = before.rsplit('\n').next().unwrap_or_default();
    let key = on_line
        .rsplit_once('=')
        .and_then(|(before, _)| before.split([' ', '{', ',']).rfind(|word| !word.is_empty()));
    let message =
        error.message().trim().replace("unknown field", "unknown key").replace('\n', "; ");
    let hint = if message.starts_with("unknown key `password`") {
        ". Put the password in a file of its own, and name that with `password_file`"
    } else if text.lines().nth(line - 1).is_some_and(|line| line.contains(['“', '”', '‘', '’']))
    {
        ". Use straight quotes (\")"
    } else {
        ""
    };
    let key = key
        .filter(|_| !message.starts_with("unknown key"))
        .map(|key| format!("`{key}`: "))
        .unwrap_or_default();
    format!("{file}:{line}: {key}{message}{hint}")
}
