"""A check, a source and a channel, written with public names only."""

from pathlib import Path

import signoff


class NoShouting(signoff.Check):
    most: int = 0

    def describe(self):
        return f"No sentence has more than {self.most} exclamation marks."

    def run(self, draft, evidence):
        loud = [s for s in draft.sentences if s.text.count("!") > self.most]
        return self.conclude([f"Line {s.line}: drop the exclamation mark." for s in loud], "Calm.")


class Tickets(signoff.Source):
    tickets: str
    url: str = ""

    @property
    def address(self):
        return f"tool:tickets-{self.tickets}"

    def read(self, around):
        text = f"The {self.tickets} queue holds 12 open tickets."
        return [signoff.Snapshot(address=self.address, kind="text", text=text, private=True)]


class Logbook(signoff.Channel):
    logbook: Path

    @property
    def name(self):
        return f"logbook:{self.logbook}"

    def check(self, settings):
        if not self.logbook.parent.is_dir():
            raise signoff.UserError(f"There is no folder {self.logbook.parent}.", "Make it.")

    def split(self, message):
        return [{"text": message.render().text}]

    def send(self, part, settings, repeat=False):
        with self.logbook.open("a") as file:
            file.write(part["text"])
        return "written"
