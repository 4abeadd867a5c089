"""The server's memory, and how it and the time to a total grow."""

import time

from tests.benchmarks.client import SERVER, Client
from tests.benchmarks.documents import prose

UNLOADED_AFTER = 20


def settled():
    with Client(SERVER) as client:
        client.open("a.md", prose(10**4))
        client.hints(0)
        client.hover(0, 4)
        client.total()
        time.sleep(5)
        at_first = client.size()
        client.switch("unigram")
        client.total()
        with_unigram = client.size()
        client.switch()
        client.total()
        time.sleep(UNLOADED_AFTER)
        print(
            f"Settled at 10 KB: {at_first:.0f} MB. With Unigram: {with_unigram:.0f} MB, "
            f"and {client.size():.0f} MB once it is no longer used."
        )


def opening(size):
    """Seconds from opening a document to its total, and the peak in MB, in a server that has already started."""
    text = prose(size)
    with Client(SERVER) as client:
        client.open("first.md", "a")
        client.total()
        began = time.perf_counter()
        client.open("a.md", text)
        client.total()
        return time.perf_counter() - began, client.peak()


def growth():
    small, large = (min(opening(size) for _ in range(3)) for size in (10**6, 10**7))
    slower, larger = large[0] / small[0], large[1] / small[1]
    print(f"The total of 10 MB: {slower:.1f} times the time of 1 MB, and {larger:.1f} times its peak.")


def long_day():
    text, peaks = prose(10**5), []
    with Client(SERVER) as client:
        for _ in range(2):
            for number in range(200):
                client.open(f"{number}.md", text)
                client.total()
                for edit in range(50):
                    client.edit(2, 0, 4, f"{edit:04}")
                client.hints(0)
                client.close()
            peaks.append(client.peak())
    print(f"Peak after 20,000 edits in 400 documents: {peaks[1] / peaks[0]:.2f} times that after half of them.")
