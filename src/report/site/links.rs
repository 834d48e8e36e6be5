//! Where the page about each user and account is.

use std::hash::BuildHasher;

use crate::report::document::table::Cell;

pub const USERS: &str = "users";
pub const ACCOUNTS: &str = "accounts";
/// The way from a page in either of those to the top folder.
pub const UP: &str = "../";
/// Starts the name of each page about a user or an account, so that only ours are ever removed.
pub const PREFIX: &str = "page-";

/// Any name as a file name that is also safe in a link.
pub fn file_name(name: &str) -> String {
    let mut file = String::new();
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || b".-".contains(&byte) {
            file.push(char::from(byte));
        } else {
            file += &format!("_{byte:02x}");
        }
    }

    if file.len() > 120 {
        let hash = foldhash::quality::FixedState::default().hash_one(name);
        file = format!("{}_{hash:016x}", &file[..100]);
    }
    format!("{PREFIX}{file}.html")
}

/// A link from a page at `root` to the page in `folder` about `name`.
pub fn link(root: &str, folder: &str, name: &str) -> Cell {
    Cell::link(name, format!("{root}{folder}/{}", file_name(name)))
}
