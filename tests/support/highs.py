"""Matrix games by scipy's HiGHS, as a second opinion."""

import numpy as np
from scipy.optimize import linprog

# At its default tolerances HiGHS is wrong on near-ties.
TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def value(q):
    m, n = q.shape
    bounds = [(0, None)] * n + [(None, None)]
    rows = np.c_[q, -np.ones(m)]
    return linprog([0] * n + [1], rows, np.zeros(m), [[1] * n + [0]], [1], bounds, options=TIGHT).fun


def least_over_optimal_columns(q, v, cost):
    m, n = q.shape
    return linprog(cost, q, np.full(m, v + 1e-9), [[1] * n], [1], options=TIGHT).fun


def regrets(q):
    v = value(q)
    return [v - least_over_optimal_columns(q, v, row) for row in q]
