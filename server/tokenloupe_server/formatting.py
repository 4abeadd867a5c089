"""How counts are put into words, in findings and in every view."""


def figure(count: int, estimate: bool = False) -> str:
    return f"{'≈' * estimate}{count:,}"


def amount(count: int, noun: str = "token", estimate: bool = False) -> str:
    return f"{figure(count, estimate)} {noun}{'' if count == 1 else 's'}"


def share(part: int, whole: int) -> str:
    return "<1%" if 0 < 200 * part < whole else f"{part / whole if whole else 0:.0%}"


def clipped(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
