"""Chains and effects work from C, through the shared library."""

from pathlib import Path

from c_abi import INCLUDE, STRICT
from linking import LIBRARY, run


def test_a_c_program_makes_stores_runs_and_plays_a_chain(tmp_path):
    source, program = Path(__file__).with_name("chains.c"), tmp_path / "chains"
    run("cc", *STRICT, "-I", INCLUDE, source, "-o", program, LIBRARY, "-lm")
    assert run(program, LD_LIBRARY_PATH=LIBRARY.parent) == ""
