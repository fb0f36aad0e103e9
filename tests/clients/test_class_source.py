"""A class is written out with what it uses, and gives the same answers where nothing else is."""

import importlib.util
import sys
from textwrap import dedent

import numpy as np
import pytest

from arena_clients.class_source import write_class
from arena_proto.errors import InputError


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Runs a text as a module, and returns its namespace."""
    monkeypatch.syspath_prepend(tmp_path)

    def run(text):
        (path := tmp_path / "work.py").write_text(dedent(text), encoding="utf-8")
        spec = importlib.util.spec_from_file_location("work", path)
        monkeypatch.setitem(sys.modules, "work", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return vars(module)

    yield run
    for name in ("tuning", "deeper"):
        sys.modules.pop(name, None)


def alone(source):
    namespace = {"__name__": __name__}
    exec(source.text, namespace)
    return namespace[source.name]


def using(expression, before=""):
    return f"{dedent(before)}\nclass Mine:\n    def get(self):\n        return {expression}\n"


def test_only_what_the_class_uses_is_written(script):
    work = script("""
        import json, math
        import numpy as np
        from arena_clients import *
        TOKEN = "secret"
        RATE = 1
        RATE = math.sqrt(RATE / 4)
        arm = np.zeros(10**5)

        def unused():
            return TOKEN

        def pick(weights):
            # The heaviest.
            return int(np.argmax([arm * RATE for arm in weights]))

        class Base(Learner):
            arm = 1
            other = arm + 1

        class Mine(Base):
            def act(self):
                return Hold(pick([1, 2]), 5)

        print(json.dumps(TOKEN))
    """)
    assert write_class(work["Mine"]).text == dedent("""\
        import numpy as np
        from arena_clients import Hold
        from arena_clients import Learner


        RATE = 0.5


        def pick(weights):
            # The heaviest.
            return int(np.argmax([arm * RATE for arm in weights]))


        class Base(Learner):
            arm = 1
            other = arm + 1


        class Mine(Base):
            def act(self):
                return Hold(pick([1, 2]), 5)
    """)


@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("P = {'a': 1}\nP['b'] = (2,)\nP['a'] += 1", "P", {"a": 2, "b": (2,)}),
        ("for N in range(4): pass", "N", 3),
        ("A, B = float('-inf'), {'é', None, 1j}", "A, B", (-np.inf, {"é", None, 1j})),
        ("import numpy as np\nW = np.eye(2) / 3", "W.tolist()", [[1 / 3, 0], [0, 1 / 3]]),
        ("import numpy as np\nW = np.float32(0.1)", "repr(W)", "np.float32(0.1)"),
        ("import numpy as np\nF = [np.exp, abs]", "F[0](0), F[1](-2)", (1, 2)),
        ("from math import pi as turn", "turn", np.pi),
        ("K = 2\nf = lambda x: x * K", "f(3)", 6),
        ("def f(): return 1\nf = lambda: 2", "f()", 2),
        ("def f(): return 1\ndef f(): return 2\ng = f\nT = {0: f}", "g(), T[0]()", (2, 2)),
        ("def odd(n): return n and even(n - 1)\ndef even(n): return not odd(n)", "even(0)", True),
        ("import functools\n@functools.cache\ndef f(n): return n and n + f(n - 1)", "f(3)", 6),
        ("def twice(f): return lambda: 2 * f()\n@twice\ndef g(): return 4", "g()", 8),
        ("from functools import partial\nf = partial(max, 3)", "f(1)", 3),
        ("if True:\n  def f(): return '''a\n  b'''\nelse:\n  def f(): return 0", "f()", "a\n  b"),
        ("from collections import namedtuple\nP = namedtuple('P', 'a')\np = P(1)", "p.a", 1),
        ("import enum\nclass E(enum.Enum):\n  A = 1\nM = E.A", "M is E.A", True),
        (
            "import dataclasses as d\n@d.dataclass\nclass C:\n  a: int = 0\nc = C()\nc.a = 2",
            "c.a",
            2,
        ),
        ("from arena_clients import Hold\nH = Hold(1, 5)", "H.rounds", 5),
        ("import numpy as np\nV = np.ndarray | None\ndef f(x: V): return 1", "f(0)", 1),
        ("from __future__ import annotations\ndef f(x: Unknown): return 1", "f(0)", 1),
        ("def f():\n  global late\n  late = 1\n  return late", "f()", 1),
        ("class C:\n  n = 1\n  d = {}\nC.n = 5\nC.d[1] = 2", "C.n, C.d", (5, {1: 2})),
        ("class C: pass\ndef f(self): return 7\nsetattr(C, 'more', f)", "C().more()", 7),
        ("class C:\n  n = 1\nC.n = 5\nclass C:\n  n = 2", "C.n", 2),
        ("if True:\n  class C: n = 1\nelse:\n  class C: n = 2", "C.n", 1),
        ("def g(): return K\nK = 3\nclass C:\n  n = g()\n  def f(self): return Mine", "C.n", 3),
    ],
)
def test_what_a_class_uses_keeps_its_value(script, before, expression, expected):
    mine = script(using(expression, before))["Mine"]
    assert alone(write_class(mine))().get() == expected


def test_a_base_class_comes_before_the_subclass_that_it_names(script):
    work = script(using("Heir.__name__") + "class Heir(Mine): pass")
    assert alone(write_class(work["Mine"]))().get() == "Heir"


def test_an_earlier_version_of_a_class_is_written_as_it_was(script):
    work = script(using("1") + "First = Mine" + using("2"))
    assert alone(write_class(work["First"]))().get() == 1


def test_a_submodule_is_imported_if_it_is_used(script):
    text = write_class(script(using("xml.dom.Node", "import xml.dom, xml.sax"))["Mine"]).text
    assert "import xml.dom\n" in text and "sax" not in text


def test_the_user_s_own_modules_go_along_if_they_are_used(script, tmp_path):
    (tmp_path / "tuning.py").write_text("from deeper import RATE")
    (tmp_path / "deeper.py").write_text("RATE = 0.5")
    assert list(write_class(script(using("1", "import tuning"))["Mine"]).files) == ["submitted.py"]
    source = write_class(script(using("RATE + 0", "from tuning import RATE"))["Mine"])
    assert list(source.files) == ["submitted.py", "tuning.py", "deeper.py"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            using("W", "import numpy\nW = numpy.zeros((200, 200))"),
            "Mine uses W, which is too large",
        ),
        (using("W", "W = [[0] * 200] * 200"), "too large"),
        (using("W", "W = []\nW.append(W)"), "too large"),
        (
            using("f()", "import random\nR = [random.Random()]\ndef f(): return R"),
            "f uses R, .* Random",
        ),
        (using("__file__"), "submit the folder's path"),
        (using("typo"), "Mine uses typo, which is not defined"),
        ("def make():\n  class Mine: pass\n  return Mine\nMine = make()", "defined inside make"),
        ("class Mine: pass\nclass Mine(Mine):\n  def f(self): pass", "earlier version of itself"),
        ("class Mine: pass\nOld = Mine" + using("Old"), "Old is an earlier Mine"),
        ("exec('class Mine: pass')", "the text of Mine cannot be found"),
    ],
)
def test_what_text_cannot_carry_is_refused_by_name(script, text, message):
    with pytest.raises(InputError, match=message):
        write_class(script(text)["Mine"])
