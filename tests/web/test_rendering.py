import re
from importlib.resources import files

from tolva.status import Flag


def test_the_variant_page_has_a_sentence_for_every_flag():
    template = (files("tolva.web") / "templates" / "variant.html").read_text(encoding="utf-8")
    assert set(re.findall(r'^  "(\w+)": ".+\.",$', template, re.MULTILINE)) == set(Flag)
