"""The files that go with a report to its readers."""

from signoff.delivery.message import Attachment, FileKind
from signoff.editions.edition import Edition
from signoff.editions.pdf import as_pdf
from signoff.editions.tables import as_csv
from signoff.ledger.record import RunRecord
from signoff.pages import run_page


def files_for_readers(kind: FileKind, run: RunRecord, edition: Edition) -> list[Attachment]:
    row = run.row
    match kind:
        case "proof":
            return [Attachment(f"{row.deployment}-proof.html", run_page.readers_page(run))]
        case "pdf":
            return [Attachment(f"{row.deployment}-{row.as_of}.pdf", as_pdf(edition))]
        case "csv":
            return [
                Attachment(f"{row.deployment}-{row.as_of}-table-{number}.csv", table)
                for number, table in enumerate(as_csv(edition), 1)
            ]
