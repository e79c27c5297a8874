import re
from pathlib import Path

from memvouch_protocol import limits

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
ROW = re.compile(r"\| ([\d,]+) ?(\w*) \| `(\w+)` \|$", re.MULTILINE)
UNITS = {"KiB": 1024, "MiB": 1024 * 1024, "minutes": 60_000}


def test_the_page_gives_every_limit_once_with_its_true_value():
    documented = [
        (name, int(number.replace(",", "")) * UNITS.get(unit, 1))
        for number, unit, name in ROW.findall(PAGE.read_text(encoding="utf-8"))
    ]
    names = {name for name in vars(limits) if name.isupper()} - {"KIB", "MIB"}
    assert sorted(documented) == sorted((name, getattr(limits, name)) for name in names)
