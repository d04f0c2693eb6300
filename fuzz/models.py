"""Fuzz a model reader and the lowering behind it: python fuzz/models.py FORMAT [libFuzzer flags]

Any exception but BrainError is a finding. For a ten-minute run, add -max_total_time=600.
The shipped examples are the seeds; name a folder to add more and to keep what is learnt.
"""

import random
import re
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gumption"], enable_loader_override=False):
    import gumption
    from gumption import formats

    warnings.simplefilter("ignore", gumption.BrainWarning)
    if len(sys.argv) < 2 or sys.argv[1] not in formats.FORMATS:
        sys.exit(f"{__doc__}\nFORMAT is one of: {', '.join(formats.FORMATS)}")
    FORMAT = sys.argv.pop(1)

    def seed_texts():
        """Each example that the format can say. Making them also imports what is loaded lazily."""
        for path in sorted(gumption.example("thrust").parent.iterdir()):
            if path.suffix == f".{FORMAT}":
                yield path.read_text(encoding="utf-8")
            if path.suffix.lstrip(".") in formats.FORMATS:
                try:
                    yield gumption.load(path).dumps(FORMAT)
                except gumption.BrainError:
                    continue

    SEEDS = list(seed_texts())
    gumption.loads(SEEDS[0], FORMAT)

PIECES = re.compile(r"-?\d+\.?\d*|\w+|\s+|.")
AWKWARD_NUMBERS = [
    "0",
    "-0",
    "1",
    "-1",
    "0.5",
    "2.3",
    "1e308",
    "-1e308",
    "1e-320",
    "inf",
    "-inf",
    "nan",
]


def format_words():
    """Every word that the format's own source has in quotes, which takes in its keywords."""
    home = Path(formats.__file__).parent
    paths = [*home.glob(f"{FORMAT}*.py"), *home.glob(f"{FORMAT}/*.py"), *home.glob("classic/*.py")]
    code = "".join(path.read_text(encoding="utf-8") for path in paths)
    return sorted({*re.findall(r'"([^\s"{}\\]{1,24})"', code), *PIECES.findall("".join(SEEDS))})


WORDS = format_words()


def mutate(data, max_size, seed):
    """Mostly change whole words and lines, since changed bytes seldom get past a parser."""
    rng = random.Random(seed)
    text = data.decode("utf-8", "replace")
    pieces, lines = PIECES.findall(text), text.splitlines(keepends=True)
    draw = rng.random()
    if draw < 0.2 or not pieces:
        return atheris.Mutate(data, max_size)
    if draw < 0.4:
        donor = rng.choice([text, *SEEDS]).splitlines(keepends=True)
        at = rng.randrange(len(lines))
        lines[at : at + rng.randrange(2)] = rng.choices(donor, k=rng.randrange(2))
        return "".join(lines).encode()[:max_size]
    at = rng.choice([at for at, piece in enumerate(pieces) if piece.strip()] or [0])
    if pieces[at][-1].isdigit() and draw < 0.9:
        pieces[at] = rng.choice(AWKWARD_NUMBERS)
    else:
        word = rng.choice(rng.choice([WORDS, pieces]))
        pieces[at] = rng.choice([word, word, f"{word} {pieces[at]}", ""])
    return "".join(pieces).encode()[:max_size]


def load(data):
    try:
        gumption.loads(data.decode("utf-8", "replace"), FORMAT)
    except gumption.BrainError as error:
        str(error)  # showing it must work too


def main():
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(SEEDS):
            Path(folder, str(number)).write_text(text, encoding="utf-8")
        flags = ["-max_len=6000", "-timeout=30", "-len_control=0"]
        atheris.Setup([sys.argv[0], *flags, *sys.argv[1:], folder], load, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
