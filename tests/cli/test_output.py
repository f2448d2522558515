from signoff.cli.output import print_table
from signoff.core.secrets import protect


def test_a_long_table_reads_as_a_short_one_does(capsys):
    protect("hunter2-hunter2")
    rows = [["東京", None, "[red]\x1b[2J"], ["hunter2-hunter2", 49, "ok"]]

    print_table(["where", "was", "now"], rows)
    header, *short = capsys.readouterr().out.splitlines()
    print_table(["where", "was", "now"], rows * 1000)

    assert capsys.readouterr().out.splitlines() == [header, *short * 1000]
