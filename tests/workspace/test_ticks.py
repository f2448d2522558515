import asyncio
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from prefect.server.schemas.schedules import CronSchedule

from signoff.workspace.deployment import Schedule
from signoff.workspace.ticks import ticks_after

CLOCK_CHANGES = [
    ("America/New_York", datetime(2027, 3, 14, 7, tzinfo=UTC)),
    ("America/New_York", datetime(2027, 11, 7, 6, tzinfo=UTC)),
    ("Australia/Lord_Howe", datetime(2027, 10, 2, 15, 30, tzinfo=UTC)),
]


@pytest.mark.parametrize("cron", ["30 2 * * *", "30 1 * * *", "*/20 * * * *", "0 7 1 * MON"])
@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
def test_ticks_are_the_schedulers_own_across_clock_changes(cron, zone, change):
    for minutes in (-1500, -55, 5, 35):
        start = change + timedelta(minutes=minutes, seconds=1)
        theirs = asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(12, start))

        ours = islice(ticks_after(Schedule(cron=cron, timezone=zone), start), 12)

        assert [tick.timestamp() for tick in ours] == [tick.timestamp() for tick in theirs]
