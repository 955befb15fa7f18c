"""The part of FFmpeg's expression language that people use to place key frames."""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping

Expression = Callable[[Mapping[str, float]], float]

_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}
# In capitals, since `if` and `not` are Python's keywords.
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "EQ": operator.eq,
    "GT": operator.gt,
    "GTE": operator.ge,
    "LT": operator.lt,
    "LTE": operator.le,
    "NOT": operator.not_,
    "ABS": abs,
    "ISNAN": math.isnan,
    "FLOOR": math.floor,
    "CEIL": math.ceil,
    "TRUNC": math.trunc,
    "MOD": lambda x, y: x - math.floor(x / y) * y,
    "BETWEEN": lambda x, low, high: low <= x <= high,
    "IF": lambda x, then, otherwise=0: then if x else otherwise,
    "IFNOT": lambda x, then, otherwise=0: otherwise if x else then,
}


def parse(text: str, variables: Collection[str]) -> Expression:
    """Raises ValueError for what is not understood. The text is only ever read as a syntax tree."""
    try:
        tree = ast.parse(re.sub(r"\w+(?=\()", lambda name: name[0].upper(), text.strip()), mode="eval")
    except SyntaxError as error:
        raise ValueError(text) from error
    return _build(tree.body, variables)


def _build(node: ast.expr, variables: Collection[str]) -> Expression:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return lambda values: number
        case ast.Name(id=name) if name in variables:
            return operator.itemgetter(name)
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            function, operands = _OPERATORS[type(sign)], [operand]
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            function, operands = _OPERATORS[type(sign)], [left, right]
        case ast.Call(func=ast.Name(id=name), args=operands) if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
        case _:
            raise ValueError(ast.unparse(node))
    parts = [_build(operand, variables) for operand in operands]
    return lambda values: function(*[part(values) for part in parts])
