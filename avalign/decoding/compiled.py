"""Compiling the innermost steps of a search.

Numba's cache misses a change to a step that another file calls: delete `__pycache__` after one.
"""

from numba import njit

# Without counting references to their arrays, which would take most of their time.
# Such a function cannot make an array.
compiled_step = njit(cache=True, _nrt=False)
