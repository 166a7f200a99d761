"""Times as a listener reads them."""

import math

from unhiss.production.keeping import Stretches

_MOST_NAMED = 10


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def span(start: float, stop: float) -> str:
    """As `--keep` takes it."""
    return f"{clock(start)}-{clock(math.ceil(stop))}"


def spans(stretches: Stretches) -> str:
    """The longest few, in their order."""
    longest = sorted(stretches, key=lambda stretch: stretch[0] - stretch[1])[:_MOST_NAMED]
    others = len(stretches) - len(longest)
    named = ", ".join(span(*stretch) for stretch in sorted(longest))
    return f"{named} and {others} more" if others else named
