"""Stretches a database of a few real weeks into years of history."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from measure import BenchmarkError

WEEKS_OF_PEAKS = 26
MESSAGES_A_WEEK = 50
MESSAGES_A_CASE = 3


def monday(week: str) -> date:
    year, number = week.split("-W")
    return date.fromisocalendar(int(year), int(number), 1)


def shift(week: str, weeks: int) -> str:
    return (monday(week) + timedelta(weeks=weeks)).strftime("%G-W%V")


def copy_rows(
    database: sqlite3.Connection, table: str, where: str, **changes: object
) -> int | None:
    """Inserts the chosen rows again with some columns changed. Returns the last id."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(f":{name}" if name in changes else name for name in columns)
    statement = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}"
    return database.execute(statement, changes).lastrowid


def add_contact(
    database: sqlite3.Connection, model: int, user: str, week: str, with_case: bool
) -> None:
    """Copies a real message to this user and week, perhaps with a resolved case."""
    message = copy_rows(
        database,
        "messages",
        f"id = {model}",
        id=None,
        message_id=f"<{week}.{user}@example.org>",
        user=user,
        week=week,
        address=f"{user}@example.org",
    )
    for table in ("bodies", "advice"):
        copy_rows(database, table, f"message = {model}", message=message)
    if with_case:
        dates = "opened since last_message grace_from last_counted last_active"
        copy_rows(
            database,
            "cases",
            "TRUE LIMIT 1",
            user=user,
            stage="resolved",
            thanks_due=0,
            **dict.fromkeys(dates.split(), week),
        )


def backfill(path: Path, weeks: int) -> dict[str, int]:
    """Adds earlier weeks until there are so many. Returns the size of the result."""
    with closing(sqlite3.connect(path)) as database, database:

        def column(query: str) -> list[Any]:
            return [row[0] for row in database.execute(query)]

        real = column("SELECT week FROM weeks ORDER BY week")
        users = column("SELECT DISTINCT user FROM usage ORDER BY user")
        models = column("SELECT id FROM messages WHERE audience = 'user'")
        if not models:
            raise BenchmarkError("the real weeks gave no message: raise --scale")
        sent = 0
        for age in range(weeks - 1, len(real) - 1, -1):
            week = shift(real[-1], -age)
            source = f"week = '{real[age % len(real)]}'"
            copy_rows(database, "weeks", source, week=week, recorded_in=shift(week, 1))
            copy_rows(database, "decisions", source, week=week, message=None)
            for table in ("usage", "standings", "findings"):
                copy_rows(database, table, source, week=week)
            if age < WEEKS_OF_PEAKS:
                copy_rows(database, "peaks", source, week=week)
            for _ in range(min(MESSAGES_A_WEEK, len(users))):
                model, user = models[sent % len(models)], users[sent % len(users)]
                add_contact(database, model, user, week, sent % MESSAGES_A_CASE == 0)
                sent += 1
        return {"users": len(users)} | {
            table: column(f"SELECT count(*) FROM {table}")[0]
            for table in ("weeks", "messages", "cases")
        }
