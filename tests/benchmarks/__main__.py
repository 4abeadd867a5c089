"""Speed and memory, as ratios to yardsticks measured in the same run. docs/performance.md gives the method.

`python -m tests.benchmarks NAME…` runs only the benchmarks that are named.
"""

import sys

from tests.benchmarks import bundled, command_line, context, keystrokes, memory, requests, vscode

BENCHMARKS = [
    keystrokes.keystrokes,
    keystrokes.whole_buffer,
    command_line.large_file,
    command_line.folders,
    context.context_speed,
    requests.many_requests,
    requests.accuracy,
    memory.settled,
    memory.growth,
    memory.long_day,
    bundled.bundled_start,
    vscode.total_in_vscode,
]

for benchmark in BENCHMARKS:
    if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
        benchmark()
        print(flush=True)
