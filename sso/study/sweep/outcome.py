"""What `sweep` returns."""

import datetime

from sso.result import Record


class SweepResult(Record):
    """Counts of cells and runs, and where the results are."""

    def __repr__(self) -> str:
        cells, runs = _count(self.cells, "cell"), _count(self.runs, "run")
        if self.dry_run:
            return f"{cells} and {runs}; {self.pending:,} to compute{self._estimate()}"
        states = [f"{self.finished:,} finished ({self.computed:,} just now)"]
        states += [f"{self[name]:,} {name}" for name in ("failed", "pending") if self[name]]
        lines = [f"{cells} and {runs}: {', '.join(states)}, in {_duration(self.seconds)}"]
        if left_out := [f"{n:,} {status}" for status, n in self.statuses.items() if status != "ok"]:
            lines.append(f"runs that enter no mean: {', '.join(left_out)}")
        if self.pending:
            lines.append("the pending cells are other shards'; merge any that wrote elsewhere")
        if self.first_error:
            lines.append(f"first failure: {self.first_error}")
        lines += [f"{name}: {self[name]}" for name in ("results", "report") if self[name]]
        return "\n".join(lines)

    def _estimate(self) -> str:
        if not self.pending:
            return ""
        if self.estimated_seconds is None:
            return "; no estimate of the time, since the cells that were tried fail here"
        return (
            f", in an estimated {_duration(self.estimated_seconds)} on one device, after compiling"
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2g} s"
    if seconds > 1e8:
        return f"{seconds / 86400 / 365:,.0f} years"
    return str(datetime.timedelta(seconds=round(seconds)))
