"""docs/format.md describes exactly the tables of src/format/tables.def."""

import re

from harness import ROOT


def defined_tables():
    source = re.sub(r"/\*.*?\*/", "", (ROOT / "src/format/tables.def").read_text(), flags=re.S)
    return {
        re.match(r"(\d+), (\w+)", table).groups(): [
            (name, kind == "TEXT") for kind, name in re.findall(r"(NUMBER|TEXT)\((\w+)\)", table)
        ]
        for table in source.split("TABLE(")[1:]
    }


def documented_tables():
    return {
        heading.groups(): [
            (name, meaning.startswith("(text)"))
            for name, meaning in re.findall(r"^\| `(\w+)` \| (.+) \|$", section, flags=re.M)
        ]
        for section in re.split(r"^#+ ", (ROOT / "docs/format.md").read_text(), flags=re.M)
        if (heading := re.match(r"(\d+) `(\w+)`", section))
    }


def test_every_table_and_column_is_in_the_manual_in_order_and_with_its_type():
    defined = defined_tables()
    assert defined["2", "argument"] == [("text", True)]
    assert documented_tables() == defined
