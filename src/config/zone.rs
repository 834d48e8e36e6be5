//! Time zones, by name and as this host has one.

pub fn named(name: &str) -> Option<tz::TimeZone> {
    match name {
        "UTC" | "Etc/UTC" => Some(tz::TimeZone::utc()),
        _ => tz::TimeZone::from_posix_tz(name).ok(),
    }
}

/// As the C library finds it, so that we read sacct's local times as sacct wrote them.
pub fn of_host() -> tz::TimeZone {
    let from_tz =
        std::env::var("TZ").ok().map(|name| named(&name).unwrap_or_else(tz::TimeZone::utc));
    from_tz.or_else(|| tz::TimeZone::local().ok()).unwrap_or_else(tz::TimeZone::utc)
}
