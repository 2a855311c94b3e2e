"""Text with _{subscripts} and ^{superscripts}, in each format. All else in it stays text."""

import math
import re
from collections.abc import Callable

SCRIPT = re.compile(r"([_^])\{([^{}]*)\}|(?<=[A-Za-z])(\^)(-?\d+)")
RAISED = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def render(text: str, plain: Callable[[str], str], script: Callable[[str, str], str]) -> str:
    """`script` takes the mark, _ or ^, and the text under it."""
    text, pieces, position = " ".join(text.split()), [], 0
    for found in SCRIPT.finditer(text):
        mark, inner = found[1] or found[3], (found[2] or found[4] or "").replace("-", "−")
        pieces += [plain(text[position : found.start()]), script(mark, inner)]
        position = found.end()
    return "".join([*pieces, plain(text[position:])])


def to_unicode(text: str) -> str:
    return render(text, str, lambda mark, inner: inner.translate(RAISED) if mark == "^" else inner)


def to_markdown(text: str) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_|<>$&~]|\](?=[(\[]))", r"\\\1", text)

    tags = {"_": "sub", "^": "sup"}
    return render(
        text, escape, lambda mark, inner: "<{0}>{1}</{0}>".format(tags[mark], escape(inner))
    )


def to_latex(text: str) -> str:
    """For pdflatex with no package. A character that it cannot set becomes a question mark."""
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encoder = UnicodeToLatexEncoder(unknown_char_policy="replace", unknown_char_warning=False)

    def escape(text: str) -> str:
        return str(encoder.unicode_to_latex(text)).replace("|", r"\textbar{}")

    commands = {"_": r"\textsubscript", "^": r"\textsuperscript"}
    return render(text, escape, lambda mark, inner: f"{commands[mark]}{{{escape(inner)}}}")


def to_mathtext(text: str) -> str:
    """For Matplotlib."""

    def script(mark: str, inner: str) -> str:
        safe = re.sub(r"[^\w,.+−/()]|_", "", inner) or "~"
        return rf"${mark}\mathrm{{{safe}}}$"

    return render(text, lambda text: text.replace("$", r"\$"), script)


def with_error(value: float, error: float, bracketed: bool = False) -> str:
    """To the first digit of the error, or to two where that is a 1.

    >>> with_error(-3.9191, 0.024), with_error(1.4452, 0.0016, bracketed=True)
    ('−3.92 ± 0.02', '1.4452(16)')
    """
    if not 0 < error < math.inf:
        return f"{value:z.4g}".replace("-", "−")
    decimals = min(max(0, -math.floor(math.log10(error / 1.95))), 6)
    tail = f"({error * 10**decimals:.0f})" if bracketed else f" ± {error:.{decimals}f}"
    return f"{value:z.{decimals}f}{tail}".replace("-", "−")


def with_digits(value: float, digits: int = 3) -> str:
    """
    >>> with_digits(-0.4), with_digits(12345), with_digits(9.996), with_digits(math.inf)
    ('−0.400', '12300', '10.0', '∞')
    """
    if value == 0 or not math.isfinite(value):
        return f"{value:g}".replace("inf", "∞").replace("-", "−")
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:.{max(digits - 1 - exponent_of(rounded), 0)}f}".replace("-", "−")


def exponent_of(size: float) -> int:
    return int(f"{size:e}".partition("e")[2])


def scaled_unit(unit: str, exponent: int) -> str:
    return f"10^{{{exponent}}} {unit}".strip() if exponent else unit
