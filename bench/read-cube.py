"""Usage: read-cube.py FILE. Prints the seconds that pycubexr takes to read every metric."""

import sys
import time

from pycubexr import CubexParser
from pycubexr.utils.exceptions import MissingMetricError

start = time.perf_counter()
with CubexParser(sys.argv[1]) as cube:
    for metric in cube.all_metrics():
        try:
            cube.get_metric_values(metric)
        except MissingMetricError:
            pass  # Cube stores nothing for a metric that is 0 throughout.
print(time.perf_counter() - start)
