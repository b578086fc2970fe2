"""Tables of rewards: the plain ones are read, and the rest are refused with the cause."""

import re
import tracemalloc

import pytest

from gammadoctor.discount import trace_text
from gammadoctor.discount.trace_table import MOST_STEPS
from gammadoctor.model.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.csv").write_bytes(content.encode())
        return [(t.name, t.rewards.tolist()) for t in trace_text.from_file(tmp_path / "a.csv")]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "0\n-1.5\n20",
        "0,-1.5,20\n",
        "0   -1.5  20\n",
        "late,0,-1.5,20\n",
        "0,\n-1.5,\n20,\n",
        "sep=;\n0;-1,5;20",
        "\ufeffreward\r\n0\r\n-1.5\r\n20\r\n\r\n",
        "reward\r\r\n0\r\r\n-1.5\r\r\n20\r\r\n",
        "reward\r0\r-1.5\r20\r",
        "my rewards\n0\n−1.5\n2e1\n",
        'Report\n""\nreward\n0\n-1.5\n20\n',
        'reward\n"0"\n"-1,5"\n"20"\n',
        "reward\n0\n-1,5\n20\n",
        "reward\n0,0\n-1,5\n20,0\n",
        ",value\n0,0.0\n1,-1.5\n2,20.0\n",
        "step,reward\n0,0\n\n1,-1.5\n2,20\n",
        "step reward\n0 0\n1 -1.5\n2 20\n",
        "# step reward\n0.0e+00 0\n1.0e+00 -1.5\n2.0e+00 20\n",
        "# seed 1, gamma 0.9\nstep\treward\n0\t0\n1\t-1,5\n2\t20\n",
        "My rewards, a test\n\nstep;reward\n1;0\n2;-1,5\n3;20\n;\n",
        'step,reward,info\n0,0,"a; b"\n1,-1.5,c;d\n2,20,"e\tf"\n',
        'reward,info\n0,"two\nlines"\n-1.5,\n20,c\n',
        "time (s),reward\n0,0\n0.033,-1.5\n0.067,20\n",
        "time,step,reward\n12:00,0,0\n12:07,1,-1.5\n12:09,2,20\n",
        "episode,t,reward,done\n7,0,0,False\n7,1,-1.5,False\n7,2,20,True\n",
        "reward,,note\n0,,a\n-1.5,,b\n20,,c\n",
    ],
)
def test_a_plain_file_is_read(read, content):
    assert read(content) == [("a", [0, -1.5, 20])]


@pytest.mark.parametrize(
    ("content", "traces"),
    [
        ("sparse,time penalty\n0,-1\n9,5\n", [("a sparse", [0, 9]), ("a time penalty", [-1, 5])]),
        ("t,crew,n-step\n0,0,1\n1,1,\n", [("a crew", [0, 1]), ("a n-step", [1])]),
        ("step,,b\n0,5,1\n1,6,2\n", [("a", [5, 6]), ("a b", [1, 2])]),
        ("x (reward),obs,reward\n1,7,2\n", [("a x (reward)", [1]), ("a reward", [2])]),
        ("base,shaped reward\n0,1\n0,2\n", [("a shaped reward", [1, 2])]),
        ("a;b\n1;2\n" + "3\n" * 60, [("a a", [1] + [3] * 60), ("a b", [2])]),
        ("reward\n1,234\n0,5\n", [("a", [1.234, 0.5])]),
    ],
)
def test_the_columns_that_are_traces(read, content, traces):
    assert read(content) == traces


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "no numbers"),
        ("step,done\n0,0\n", "which column"),
        ("step\n0\n1\n", "which column"),
        ("reward\n1\nnan\n", "'nan' on line 3"),
        ("step,reward\n0,\n1,2\n", "'' on line 2"),
        ("#DIV/0!\n1\n", "'#DIV/0!' on line 1"),
        ("<NA>\n1\n", "'<NA>' on line 1"),
        ('""\n1\n', "'' on line 1"),
        ("$5,1,2\n", "'$5' on line 1"),
        ("reward\n(1.25)\n0\n1\n", "'(1.25)' on line 2"),
        ("reward\noops\n0\n1\n", "'oops' on line 2"),
        ("step,reward\n(n),(points)\n0,0\n", "'(n)' on line 2"),
        ("reward\n1e101\n", "1e+100 or less"),
        ("0\n0.0\n1.5\n", "may be a heading"),
        ('r\n"1,234"\n', "thousands"),
        ("step;reward\n0;1.234\n1;5\n", "thousands"),
        ('r\n"1,234.5"\n', "plain number"),
        ("step;reward\n0;1.234\n1;0,5\n", "'0,5' on line 3 under 'reward' mixes"),
        ("0,5\n7,25\n", "decimal"),
        ("0;5\n1;7\n", "line 1, '0;5', does not fit"),
        ("My traces\n0,1\n10,1\n", "line 2, '0,1', does not fit"),
        ("reward\n0,5\n1,7\n", "line 2, '0,5', does not fit"),
        ("step,reward\n0,1\n1,2,5\n", "line 3, '1,2,5', does not fit"),
        ("a b\n1 2\n3\n", "line 3, '3', does not fit"),
        ("1\n\n2\n", "line 2 holds no reward"),
        ("reward\n\n1\n2\n", "line 2 holds no reward"),
        ("a,b\n1,2\n,\n3,4\n", "line 3 holds no reward"),
        ("step,reward\n0,1\n50,2\n", "'50' on line 3 under 'step' is not the next step"),
        ("t,reward\n0,1\n2,8\n4,16\n", "'2' on line 3"),
        ("t,reward\n2,100\n1,0\n0,0\n", "'2' on line 2"),
        (",global_step,reward\n0,0,1\n1,8,2\n", "'8' on line 3"),
        ("time,reward\n0,1\n0.1,1\n0.2,1\n0.5,1\n", "'0.5' on line 5"),
        ("episode,t,reward\n0,0,0\n0,1,9\n1,0,0\n", "line 4 under 'episode' starts another"),
        ("policy,reward\na,0\nb,9\n", "'b' on line 3"),
        ("reward,done\n1,True\n2,True\n", "line 2 under 'done' ends an episode"),
        ("label,reward\nx,1\ny,2\nTotal,3\n", "'Total' on line 4"),
        ('#{"t_start": 1.0}\nr,l,t\n20.0,20,0.1\n30.0,30,0.2\n', "Monitor"),
        ('reward,info\n1,"open\n2,b\n', "line 2 is not CSV"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(read, content, why):
    with pytest.raises(InputError, match=re.escape(why)):
        read(content)


@pytest.mark.parametrize(
    ("parts", "why"),
    [
        ([("reward", 1), (",x", 100_000), ("\n1", 100_000)], "100,001 columns"),
        ([("x,", 21), ("\n1,2", 100_000)], "at most 20 traces"),
        ([("title\n", 100_000), ("1\n", 2)], "first 100 rows"),
        ([("1,", 2 * MOST_STEPS)], "line 1 has over 2,000,000 cells"),
        ([("1\n", 2 * MOST_STEPS)], "over 2,000,000 lines"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_little_memory(read, parts, why):
    content = "".join(text * count for text, count in parts)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=why):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_pasted_columns_are_read_like_a_file():
    traces = trace_text.pasted("t\tnow\tlater\r\n0\t1\t0\r\n1\t0\t2,5\r\n")
    assert [(t.name, t.rewards.tolist()) for t in traces] == [("now", [1, 0]), ("later", [0, 2.5])]
    with pytest.raises(InputError, match="The pasted table: '5' on line 3"):
        trace_text.pasted("t\tnow\tlater\n0\t1\t0\n5\t0\t2\n")
