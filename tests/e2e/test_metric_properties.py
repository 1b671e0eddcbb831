"""Random formulas give what Python's arithmetic gives, and any text gets a value or a column."""
import ast
import math
import operator
import random
import re

import pytest

from support.metrics import counted_run
from support.product import rows, run

COUNTS = {"a": 7, "zero": 0, "L1-dcache-loads": 12, "BR:ALL.x": 3, "two-part": 2}
SPELLINGS = [(name, count) for nth, (event, count) in enumerate(COUNTS.items())
             for name in (event, f'"{event}"', f"pmc{nth}")]
SPELLINGS += [(text, float(text)) for text in ("2", "0.5", ".25", "3.", "1e-2", "1E+1", "0")]
FUNCTIONS = {"abs": abs, "sqrt": math.sqrt, "exp": math.exp, "log": math.log, "log2": math.log2,
             "log10": math.log10, "min": min, "max": max}
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
             ast.Div: operator.truediv, ast.Pow: math.pow, ast.USub: operator.neg,
             ast.UAdd: operator.pos}


def generate(chance, depth):
    """The same formula for PPW and for Python, with no more parentheses than chance puts in."""
    kind = chance.choice("nbbbbpsf") if depth else "n"
    if kind == "n":
        name, number = chance.choice(SPELLINGS)
        return name, repr(float(number))
    first, second = generate(chance, depth - 1), generate(chance, chance.randrange(depth))
    space, function = chance.choice(["", "", " "]), chance.choice(list(FUNCTIONS))
    pattern = {"b": "{0}" + space + chance.choice(["+", "-", "*", "/", "^", "**"]) + space + "{1}",
               "p": "({0})", "s": chance.choice("--+") + "{0}",
               "f": function + ("({0}, {1})" if function in ("min", "max") else "({0})")}[kind]
    return (pattern.format(first[0], second[0]),
            pattern.replace("^", "**").format(first[1], second[1]))


def evaluate(node):
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Call):
        value = FUNCTIONS[node.func.id](*map(evaluate, node.args))
    elif isinstance(node, ast.UnaryOp):
        value = OPERATORS[type(node.op)](evaluate(node.operand))
    else:
        value = OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
    if not math.isfinite(value):
        raise OverflowError
    return value


def expected(text):
    try:
        return pytest.approx(evaluate(ast.parse(text, mode="eval").body), rel=1e-9, abs=1e-9)
    except (ArithmeticError, ValueError):
        return None


@pytest.mark.parametrize("seed", range(4))
def test_formulas_agree_with_python(seed):
    chance, path = random.Random(seed), counted_run(COUNTS)
    for _ in range(12):
        formulas = [generate(chance, 4) for _ in range(32)]
        found = rows("profile", path,
                     *(f"--metric=m{nth}={ours}" for nth, (ours, _) in enumerate(formulas)))["f"]
        for nth, (ours, pythons) in enumerate(formulas):
            assert found[f"m{nth}"] == expected(pythons), ours


def test_any_text_gets_a_value_or_a_column():
    chance, path = random.Random(1), counted_run(COUNTS)
    pieces = [*'a1a2a3-+*/^()()?:,." <=é', "max(", "&&", "e", "::", "two-part"]
    for _ in range(100):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        done = run("ppwprof", path, f"--metric=m={text}", status=None)
        column = re.search(r"column (\d+): ", done.stderr)
        assert done.returncode == 0 or (done.returncode == 2 and int(column[1]) <= len(text) + 1)
