"""What a call allocates."""

import tracemalloc


def peak_bytes(function, *arguments):
    """The lower of two calls: in one, Python may enlarge a table of its own by megabytes."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        function(*arguments)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return min(peaks)
