"""What a summary's means leave out: the cost of tuning, and the trials without a result."""

from collections.abc import Iterator

import pandas as pd

from qbench.interfaces import Table
from qbench.results.naming import method_names
from qbench_plugins.analyzers._shown import listed

_MAX_REASON = 300


def tuning(frame: pd.DataFrame) -> Iterator[Table]:
    if "tuning" not in frame:
        return
    # The rows that share a choice share its cost.
    choices = frame.assign(method=method_names(frame)).dropna(subset="tuning").drop_duplicates(["method", "tuning"])
    table = choices.groupby("method", sort=False).agg(
        **{
            "tuned on": ("tuned_on", lambda texts: listed(list(texts.dropna().unique()), 2)),
            "chose": ("tuning_choice", lambda texts: listed(list(texts.value_counts().index), 3)),
            "trials": ("tuning_trials", "sum"),
            "evaluations": ("tuning_evaluations", "sum"),
            "time (s)": ("tuning_s", "sum"),
        }
    )
    yield Table("Cost of tuning", table.reset_index(), "These totals are in no other table.")


def not_ok(frame: pd.DataFrame) -> Iterator[Table]:
    if frame.empty:
        return
    if (troubled := frame["status"] != "ok").any():
        rows = frame.assign(method=method_names(frame), reason=frame["reason"].fillna("").str[:_MAX_REASON])[troubled]
        table = rows.groupby(["status", "reason"], sort=False).agg(
            trials=("trial", "size"),
            methods=("method", lambda names: listed(list(names.unique()), 2)),
            first=("trial", "first"),
        )
        table = table.reset_index().sort_values(["status", "trials"], ascending=[True, False], kind="stable")
        failed = table.loc[table["status"] != "skipped", "first"]
        note = f"They are in no mean. For a traceback: qbench show DIR {failed.iloc[0]}" if len(failed) else ""
        yield Table("Trials without a result", table[["status", "trials", "methods", "reason"]], note)
    if "analyzer_error" in frame:
        errors = (
            frame["analyzer_error"].str[:_MAX_REASON].value_counts().rename_axis("error").reset_index(name="trials")
        )
        yield Table("Analyzers that failed during trials", errors, "The trials' own results stand.")
