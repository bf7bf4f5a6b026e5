import itertools
import json
import re

import jsonschema
import pytest

from headcue.messages.pose import Poses
from headcue.messages.topics import POSE_LANDMARKS, TOPICS
from headcue.messages.wire import as_map
from headcue.reference import generated_files
from support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_schemas_and_reference_tables_follow_the_models():
    stale = [path.name for path, text in generated_files(ROOT).items() if path.read_text() != text]
    assert not stale, "run `make docs`"
    assert {path.stem for path in ROOT.glob("proto/schemas/*")} == set(TOPICS)


def test_a_schema_accepts_a_message_and_wants_its_envelope():
    schema = json.loads((ROOT / "proto/schemas" / f"{POSE_LANDMARKS.name}.json").read_text())
    fields = as_map(Poses(stamp=1.0, time_s=0.0, faces=[]))
    jsonschema.validate(fields | {"from_a_later_version": 1}, schema)
    del fields["run"]
    with pytest.raises(jsonschema.ValidationError, match="run"):
        jsonschema.validate(fields, schema)


def test_no_topic_is_a_prefix_of_another():
    assert not [(a, b) for a, b in itertools.permutations(TOPICS, 2) if a.startswith(b)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_manual_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_code_that_the_methods_page_names_exists():
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs/methods.md").read_text())
    assert len(paths) > 30
    missing = [p for p in paths if not any(ROOT.glob(f"*/headcue/{p}")) and not (ROOT / p).exists()]
    assert not missing
