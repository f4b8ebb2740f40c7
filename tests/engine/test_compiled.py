import shutil
import subprocess
import sys

from descant_engine import compiled

HEAD = "from descant_engine.compiled import compiled\n"
CALLER = "from descant_engine.callee import inner\n@compiled\ndef outer():\n    return inner()\n"


def test_editing_a_callee_recompiles_its_callers(tmp_path):
    engine = tmp_path / "descant_engine"
    engine.mkdir()
    (engine / "__init__.py").touch()
    shutil.copy(compiled.__file__, engine)
    (engine / "caller.py").write_text(HEAD + CALLER)
    program = "from descant_engine.caller import outer; print(outer(), len(outer.stats.cache_hits))"
    answers = []
    for value in 1, 1, 22:
        (engine / "callee.py").write_text(f"{HEAD}@compiled\ndef inner():\n    return {value}\n")
        answers.append(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))
    assert [answer.split() for answer in answers] == [[b"1", b"0"], [b"1", b"1"], [b"22", b"0"]]
