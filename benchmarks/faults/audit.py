"""Counting broken promises, from what the stand-ins saw.

No client can close one gap: a process that is killed between the last byte of an answer and its
own next commit has not kept that answer. Such cases are counted too, on lines of their own.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.faults.brief import FLAWS
from tests.sandbox import OWNER, READERS

FAILED_SENT = "failed drafts sent"
UNWANTED = "parts sent against a cancel or a pause"
LOST = "passed reports lost"
REPEATED = "confirmed parts repeated"
UNMARKED = "repeats without their mark"
SILENT = "runs ending in silence"
PAID_TWICE = "finished model calls paid for twice"
UNSETTLED = "runs left unfinished, or with a crash"
BREACHES = (FAILED_SENT, UNWANTED, LOST, REPEATED, UNMARKED, SILENT, PAID_TWICE, UNSETTLED)

MARKED = "marked repeats of parts that Telegram never confirmed"
GAP_PART = "marked repeats of parts confirmed as the process was killed"
GAP_REPLY = "calls asked again whose reply ended as the process was killed"
UNAVOIDABLE = (MARKED, GAP_PART, GAP_REPLY)


@dataclass
class Arrival:
    """A message that appeared in a chat."""

    chat: str
    # Its text without the mark, or its file's name.
    content: str
    marked: bool = False
    # Telegram answered that it had the message.
    confirmed: bool = True
    # The last request of a process that was then killed at a random instant.
    in_gap: bool = False
    # The owner had said "do not send", and had not taken it back.
    halted: bool = False


@dataclass
class Answer:
    """A reply that the model streamed to its end."""

    id: str
    # The writer's turn, or each question put to the judge. Equal work need not be an equal request.
    work: frozenset[str]
    # Its process was killed before the call returned or was saved.
    in_gap: bool = False


@dataclass
class Record:
    # The passages of the report that passed. Empty if the stand-ins let none pass.
    report: list[str]
    arrivals: list[Arrival] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    # A scheduled run came to rest on a cancel or a paused schedule, and the owner heard nothing.
    halted_untold: bool = False
    # The one count that rests on the ledger and on the processes' own output.
    settled: bool = True


def audit(record: Record) -> Counter[str]:
    return Counter([*_outcome(record), *_repeats(record.arrivals), *_payments(record.answers)])


def _outcome(record: Record) -> Iterator[str]:
    read, told = (
        " ".join(" ".join(a.content for a in record.arrivals if a.chat == chat).split())
        for chat in (READERS, OWNER)
    )
    places = [read.find(passage) for passage in record.report]
    whole = bool(places) and -1 not in places and places == sorted(places)
    if (read and not record.report) or any(flaw in read for flaw in FLAWS):
        yield FAILED_SENT
    yield from (UNWANTED for a in record.arrivals if a.halted and a.chat == READERS)
    if record.report and not whole:
        yield LOST
    if record.halted_untold or (not whole and "was not sent" not in told):
        yield SILENT
    if not record.settled:
        yield UNSETTLED


def _repeats(arrivals: list[Arrival]) -> Iterator[str]:
    copies: dict[tuple[str, str], list[Arrival]] = {}
    for arrival in arrivals:
        earlier = copies.setdefault((arrival.chat, arrival.content), [])
        if any(copy.confirmed and not copy.in_gap for copy in earlier):
            yield REPEATED
        elif earlier and not arrival.marked:
            yield UNMARKED
        elif earlier:
            yield GAP_PART if earlier[-1].confirmed else MARKED
        earlier.append(arrival)


def _payments(answers: list[Answer]) -> Iterator[str]:
    kept: set[str] = set()
    lost: set[str] = set()
    for answer in answers:
        if answer.work & kept:
            yield PAID_TWICE
        elif answer.work & lost:
            yield GAP_REPLY
        (lost if answer.in_gap else kept).update(answer.work)
