import math
import random

import pytest

from headcue.errors import UserError
from headcue.evaluation.labelled_files import read_labels
from headcue.files.table import read_table
from headcue.formats.pose_table import read_pose_table
from support.caps import capped

PLAIN = "time_s,yaw_deg,note\n0.5,-1.25,a\n1234.5,,b\n"
COLUMNS = ("time_s", "yaw_deg")


def read(folder, content):
    path = folder / "séance 1.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(r.number("time_s"), r.optional_number("yaw_deg")) for r in read_table(path, COLUMNS)]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").rstrip(),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", " , "),
        "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
        "Session 4, left camera\n\n" + PLAIN.upper() + ",,\n\n",
        PLAIN.replace("a\n", "é\n").encode("cp1252"),
        PLAIN.replace(",,", ",NA,").replace("-", "−"),
        PLAIN.replace(",a", ',"two\nlines, with ""quotes"""'),
        PLAIN.replace(",b", ""),
        PLAIN.replace("1234.5", '"1,234.5"'),
        "time_s;yaw_deg\n0,5;-1,25\n1.234,5;\n",
        "time_s;yaw_deg\n0,5 s;-1,25°\n1\xa0234,5 s;\n",
        'time_s,yaw_deg\n"0,5","-1,25"\n"1234,5",""\n',
        "Yaw (°),Time [s]\n-1.25,0.5\n,1234.5\n",
        "time_s,yaw_deg\n(s),(deg)\n0.5,-1.25\n# a pause\n1234.5,nan\n",
        "time_s,yaw_deg\ns,-\n0.5,-1.25\n1234.5,\n",
        "time_s   yaw_deg\n   0.5   -1.25\n1234.5     nan\n",
    ],
)
def test_tables_as_people_save_them_give_the_same_numbers(tmp_path, content):
    assert read(tmp_path, content) == [(0.5, -1.25), (1234.5, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("-1.25", "left"), "line 2: yaw_deg is 'left'"),
        (PLAIN.replace("-1.25", "inf"), "line 2: yaw_deg is 'inf'"),
        (PLAIN.replace("0.5", "500 ms"), "line 2: time_s is '500 ms'"),
        (PLAIN.replace("1234.5", "1.234.567"), "line 3: time_s is '1.234.567'"),
        (PLAIN.replace("1234.5", ""), "line 3: time_s is empty"),
        (PLAIN.replace(".", ","), "line 2: 5 cells stand under 3 columns"),
        (PLAIN.replace(",a", ',"a'), "line 2: a quotation mark is never closed"),
        (PLAIN.replace("note", "Yaw_deg"), "two columns named yaw_deg"),
        ("time_s,yaw_deg\ns,rad\n0.5,0.1\n", "line 2: time_s is 's'"),
        (PLAIN.replace("yaw_deg", "yaw"), "no column yaw_deg"),
        (PLAIN.encode("utf-16-le"), "Save it as CSV UTF-8"),
        ("", "no column time_s, yaw_deg"),
        pytest.param("x" * 2_000_000, "a million characters", id="endless"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_time_that_runs_backwards_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("Title\ntime_s,yaw_deg,pitch_deg\n0.1,0,0\n\n0.05,0,0\n")
    with pytest.raises(UserError, match="line 5: time_s runs backwards"):
        list(read_pose_table(tmp_path / "a.csv"))


def pose_numbers(path):
    return [n for p in read_pose_table(path) for f in p.faces for n in (p.time_s, f.yaw_deg)]


@pytest.mark.parametrize(
    ("header", "row", "numbers"),
    [
        ("time_s,face_id,yaw_deg,pitch_deg", "0.{},0,1.5,-2", pose_numbers),
        ("timestamp, success, pose_Rx, pose_Ry, pose_Rz", "0.{}, 1, .1, .2, .3", pose_numbers),
        ("kind,start_s,end_s,face_id", "nod,{},9.5,0", lambda p: [x[1] for x in read_labels(p)]),
    ],
)
def test_a_mangled_table_gives_numbers_or_one_line(tmp_path, header, row, numbers):
    table = "\n".join([header, *map(row.format, range(8))]).encode()
    pieces = [*(bytes([c]) for c in b',;"\n\r\0\xff-. '), b"", b"e308", b"e999", b"9" * 5000]
    rng, path, refused = random.Random(0), tmp_path / "a.csv", 0
    with capped():
        for _ in range(400):
            data = bytearray(table)
            for at in rng.sample(range(len(data)), 2):
                data[at : at + rng.randrange(3)] = rng.choice(pieces)
            path.write_bytes(data)
            try:
                assert all(map(math.isfinite, numbers(path)))
            except UserError as error:
                refused += len(str(error).splitlines()) == 1 or -1000
    assert 0 < refused < 400
