"""The trees of a scikit-learn forest, grown without sorting and used without being stored.

scikit-learn sorts a node's rows for every column that it tries. Here each column is ranked once, and a node
only marks the ranks that it holds. The random draws follow scikit-learn's, so the trees are the same ones;
the caller checks that on each forest's first tree.
"""

from collections.abc import Iterator

import numba
import numpy as np

from glassgap.catalog.model import Estimator
from glassgap.core.types import Floats, Ints

_LARGEST_DRAW = 2**31 - 1
# Values closer than this count as equal.
_TIE = np.float32(1e-7)
# Powers of two below 2**64 all leave different remainders on division by 67.
_BIT_OF = np.zeros(67, dtype=np.int64)
_BIT_OF[[2**bit % 67 for bit in range(64)]] = np.arange(64)

_compiled = numba.njit(cache=True, error_model="numpy")
# A call that passes arrays costs more than these do on the small nodes that make up most of a tree.
_inlined = numba.njit(cache=True, error_model="numpy", inline="always")


def running_sums(forest: Estimator, train: Floats, y: np.ndarray, test: Floats) -> Iterator[Floats]:
    """After each tree that this unfitted forest would grow, the sum of the trees' outputs on `test`."""
    values, tested = (np.ascontiguousarray(matrix.T, dtype=np.float32) for matrix in (train, test))
    width, random_cuts = len(values), forest.estimator.splitter == "random"
    ranks, distinct = np.zeros(values.shape, dtype=np.uint32), np.zeros_like(values)
    for column, own in enumerate(values):
        ranks[column] = np.searchsorted(found := np.unique(own), own)
        distinct[column, : len(found)] = found
    table = (values, ranks, distinct, tested, y.astype(float))
    tried = max(1, int(np.sqrt(width) if forest.max_features == "sqrt" else forest.max_features * width))
    total = np.zeros((len(test), int(y.max()) + 1 if forest.criterion == "gini" else 1))
    copies, generator = np.ones(len(y)), np.random.RandomState()
    for seed in np.random.RandomState(forest.random_state).randint(_LARGEST_DRAW, size=forest.n_estimators):
        if forest.bootstrap:
            generator.seed(seed)
            copies = np.bincount(generator.randint(0, len(y), len(y)), minlength=len(y)).astype(float)
        generator.seed(seed)
        state = generator.randint(0, _LARGEST_DRAW)
        _grow(*table, copies, state, tried, forest.min_samples_leaf, random_cuts, total)
        yield total


@_compiled
def _next_state(state: int) -> int:
    """Marsaglia's 32-bit xorshift."""
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF


@_inlined
def _merit(
    weight: float, amount: float, node_weight: float, node_amount: float, left: Floats, whole: Floats
) -> float:
    """The gain of a cut, up to a constant. One or two outputs need only the target's sum on each side."""
    other, rest = node_weight - weight, node_amount - amount
    squares, other_squares = amount * amount, rest * rest
    if len(whole) == 1:
        return squares / weight + other_squares / other
    if len(whole) == 2:
        squares, other_squares = squares + (weight - amount) ** 2, other_squares + (other - rest) ** 2
    else:
        squares = other_squares = 0.0
        for k in range(len(whole)):
            squares, other_squares = squares + left[k] ** 2, other_squares + (whole[k] - left[k]) ** 2
    return -other * (1 - other_squares / (other * other)) - weight * (1 - squares / (weight * weight))


@_compiled
def _partition(rows: Ints, values: np.ndarray, column: int, cut: float) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    count = 0
    for at, row in enumerate(rows):
        rows[at] = rows[count]
        rows[count] = row
        count += values[column, row] <= cut
    return count


@_compiled
def _grow(
    values: np.ndarray,
    ranks: Ints,
    distinct: np.ndarray,
    test: np.ndarray,
    y: Floats,
    copies: Floats,
    state: int,
    tried: int,
    leaf: int,
    random_cuts: bool,
    total: Floats,
) -> None:
    """One function, since splitting it would pass arrays in the innermost loops."""
    rows, test_rows = np.flatnonzero(copies).astype(np.uint32), np.arange(len(total), dtype=np.uint32)
    outputs, amounts = total.shape[1], copies * y
    labels, by_class = (y * (outputs > 1)).astype(np.uint32), outputs * (outputs > 2)
    # For each rank: rows, weight, the sum of the target, and then the weight of each class.
    bins, marks = np.zeros((len(y), 3 + by_class)), np.zeros(len(y) // 64 + 1, dtype=np.uint64)
    whole, left, node_ranks = np.zeros(outputs), np.zeros(outputs), np.zeros_like(rows)
    # Columns found constant move to the front of `order`, where the nodes below do not try them again.
    order, constants = np.arange(len(values)), np.zeros(len(values), dtype=np.int64)
    waiting = [(0, len(rows), 0, len(test_rows), 0)]
    while waiting:
        start, end, test_start, test_end, known = waiting.pop()
        node, tested = rows[start:end], test_rows[test_start:test_end]
        whole[:], node_weight, node_amount, mixed = 0.0, 0.0, 0.0, False
        for row in node:
            node_weight, node_amount = node_weight + copies[row], node_amount + amounts[row]
            whole[labels[row]] += copies[row]
            mixed |= y[row] != y[node[0]]
        best, best_column, best_cut = -np.inf, -1, 0.0
        untried, redrawn, found, visits = len(order), 0, 0, 0
        splits = mixed and len(node) >= 2 * leaf
        while splits and untried > known + found and (visits < tried or visits <= found + redrawn):
            visits, state = visits + 1, _next_state(state)
            place = redrawn + np.uint32(state & _LARGEST_DRAW) % np.uint32(untried - found - redrawn)
            if place < known:
                order[redrawn], order[place] = order[place], order[redrawn]
                redrawn += 1
                continue
            place += found
            column, lowest, highest = np.uint32(order[place]), np.uint32(len(y)), np.uint32(0)
            for at in range(len(node)):
                node_ranks[at] = rank = ranks[column, node[at]]
                lowest, highest = min(lowest, rank), max(highest, rank)
            low, high = distinct[column, lowest], distinct[column, highest]
            if high <= low + _TIE:
                order[place], order[known + found] = order[known + found], column
                found += 1
                continue
            untried -= 1
            order[place], order[untried] = order[untried], column
            count = weight = amount = 0.0
            for k in range(by_class):
                left[k] = 0.0
            if random_cuts:
                state = _next_state(state)
                cut = (np.float64(high) - low) * (state & _LARGEST_DRAW) / _LARGEST_DRAW + low
                for at in range(len(node)):
                    goes_left = np.float64(distinct[column, node_ranks[at]] <= cut)
                    count, amount = count + goes_left, amount + goes_left * amounts[node[at]]
                    if by_class:
                        left[labels[node[at]]] += goes_left
                merit = _merit(count, amount, node_weight, node_amount, left, whole)
                if merit > best and min(count, len(node) - count) >= leaf:
                    best, best_column, best_cut = merit, int(column), cut
                continue
            for at in range(len(node)):
                row, rank = node[at], node_ranks[at]
                bins[rank, 0] += 1
                bins[rank, 1] += copies[row]
                bins[rank, 2] += amounts[row]
                if by_class:
                    bins[rank, 3 + labels[row]] += copies[row]
                marks[rank >> 6] |= np.uint64(1) << np.uint64(rank & 63)
            for word in range(lowest >> 6, (highest >> 6) + 1):
                bits, marks[word] = marks[word], 0
                while bits:
                    rest = bits & (bits - np.uint64(1))
                    held, bits = np.uint32(64 * word + _BIT_OF[(bits ^ rest) % np.uint64(67)]), rest
                    value = distinct[column, held]
                    if value > low + _TIE and min(count, len(node) - count) >= leaf:
                        merit = _merit(weight, amount, node_weight, node_amount, left, whole)
                        if merit > best:
                            best, best_column, best_cut = merit, int(column), low / 2.0 + value / 2.0
                    low, count = value, count + bins[held, 0]
                    weight, amount = weight + bins[held, 1], amount + bins[held, 2]
                    bins[held, 0] = bins[held, 1] = bins[held, 2] = 0.0
                    for k in range(by_class):
                        left[k] += bins[held, 3 + k]
                        bins[held, 3 + k] = 0.0
        for at in range(known):
            order[at] = constants[at]
        for at in range(known, known + found):
            constants[at] = order[at]
        if best_column < 0:
            for row in tested:
                for k in range(outputs):
                    total[row, k] += (whole[k] if outputs > 1 else node_amount) / node_weight
            continue
        middle = start + _partition(node, values, best_column, best_cut)
        test_middle = test_start + _partition(tested, test, best_column, best_cut)
        waiting.append((middle, end, test_middle, test_end, known + found))
        waiting.append((start, middle, test_start, test_middle, known + found))
