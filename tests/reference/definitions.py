"""The definitions, written the slow and obvious way, in exact fractions."""

import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass
class Row:
    score: float  # higher is better
    positive: bool | Fraction  # or a numeric outcome
    segment: object = None
    weight: Fraction = Fraction(1)
    exposure: Fraction = Fraction(1)
    amount: Fraction = Fraction(0)
    count: Fraction = Fraction(1)  # how many rows share the weight
    treated: bool = False

    @property
    def squared(self):
        return self.weight**2 / self.count

    @property
    def size(self):
        return self.weight * self.exposure


@dataclass(frozen=True)
class Cut:
    """Selects the rows above `score`, and `share` of those that have it."""

    score: float
    share: Fraction

    def of(self, row):
        return 1 if row.score > self.score else self.share if row.score == self.score else 0


NOBODY, EVERYBODY = Cut(math.inf, Fraction(0)), Cut(-math.inf, Fraction(1))


def divide(numerator, denominator):
    return None if numerator is None or not denominator else Fraction(numerator) / Fraction(denominator)


def thresholds(rows):
    return sorted({row.score for row in rows}, reverse=True)


def total(rows, value, cut=EVERYBODY):
    return sum(value(row) * share for row in rows if (share := cut.of(row)))


def size(row):
    return row.size


def weight(row):
    return row.weight


def positives(row):
    return row.weight * row.positive


def negatives(row):
    return row.weight * (not row.positive)


def amount(row):
    return row.weight * row.positive * row.amount


def cut_at_depth(rows, depth, keep_ties):
    whole = total(rows, size)
    target = min(Fraction(depth[:-4]), whole) if depth.endswith("rows") else Fraction(depth) * whole
    if target == whole:
        return EVERYBODY
    for score in thresholds(rows):
        tied = sum(row.size for row in rows if row.score == score)
        if target <= tied:
            return Cut(score, Fraction(1) if keep_ties else target / tied)
        target -= tied
    raise AssertionError


def cuts_of(rows, depths, cutoffs, keep_ties):
    if cutoffs:
        return [*(Cut(cutoff, Fraction(1)) for cutoff in sorted(cutoffs, reverse=True)), EVERYBODY]
    cuts = [cut_at_depth(rows, depth, keep_ties) for depth in depths]
    return sorted(cuts, key=lambda cut: (-cut.score, cut.share))


def gains_table(rows, cuts, profit):
    all_size, all_positives = total(rows, size), total(rows, positives)
    base_rate = divide(all_positives, all_size)
    table = []
    for start, end in zip([NOBODY, *cuts], cuts, strict=False):
        members = [(row, share) for row in rows if (share := end.of(row) - start.of(row))]
        own_rows, own_size, own_positives = (sum(f(r) * s for r, s in members) for f in (weight, size, positives))
        scores = [row.score for row, _ in members]
        infinite = {score for score in scores if math.isinf(score)}
        if infinite:
            mean = infinite.pop() if len(infinite) == 1 else None
        else:
            mean = divide(sum(Fraction(row.score) * row.weight * share for row, share in members), own_rows)
        depth, gain = (divide(total(rows, size, end), all_size), divide(total(rows, positives, end), all_positives))
        table.append(
            {
                "depth": depth,
                "score_max": max(scores, default=None),
                "score_min": min(scores, default=None),
                "score_mean": mean,
                "cutoff_depth": divide(total(rows, size, Cut(end.score, Fraction(1))), all_size),
                "rows": own_rows,
                "exposure": own_size,
                "positives": own_positives,
                "rate": divide(own_positives, own_size),
                "bin_lift": divide(divide(own_positives, own_size), base_rate),
                "cum_rows": total(rows, weight, end),
                "cum_exposure": total(rows, size, end),
                "cum_positives": total(rows, positives, end),
                "cum_rate": divide(total(rows, positives, end), total(rows, size, end)),
                "cum_gain": gain,
                "cum_lift": divide(gain, depth),
                "best_gain": min(depth / base_rate, 1) if base_rate else None,
                "cum_amount": total(rows, amount, end),
                "cum_amount_gain": divide(total(rows, amount, end), total(rows, amount)),
                "cum_profit": total(rows, profit, end),
                "cum_negative_share": divide(total(rows, negatives, end), total(rows, negatives)),
                "rest_rate": divide(all_positives - total(rows, positives, end), all_size - total(rows, size, end)),
            }
        )
    return table


def best_threshold(rows, value):
    """The optimum, its depth and its score. Of equal ones, the shallowest."""
    best, best_cut, running = 0, NOBODY, 0
    for score in thresholds(rows):
        running += sum(value(row) for row in rows if row.score == score)
        if running > best:
            best, best_cut = running, Cut(score, Fraction(1))
    return best, divide(total(rows, size, best_cut), total(rows, size)), best_cut.score if best else None


def summary_row(rows, table, headline, profit):
    all_positives, all_negatives = total(rows, positives), total(rows, negatives)
    at = gains_table(rows, [headline], profit)[0]
    lifted = [line for line in table if line["cum_lift"] is not None]
    peak = max(reversed(lifted), key=lambda line: line["cum_lift"], default={})
    summary = {
        "rows": all_positives + all_negatives,
        "positives": all_positives,
        "base_rate": divide(all_positives, total(rows, size)),
        "at_depth": at["depth"],
        "gain_at": at["cum_gain"],
        "lift_at": at["cum_lift"],
        "rows_at": at["cum_rows"],
        "rate_at": at["cum_rate"],
        "best_lift_at": divide(at["best_gain"], at["depth"]),
        "max_lift": peak.get("cum_lift"),
        "max_lift_depth": peak.get("depth"),
        "max_lift_gain": peak.get("cum_gain"),
        **dict.fromkeys(["ks", "ks_depth", "ks_score", "auc"]),
    }
    summary["best_profit"], summary["best_profit_depth"], summary["best_profit_score"] = best_threshold(rows, profit)
    summary["best_profit_rows"] = sum(
        row.weight for row in rows if summary["best_profit"] and row.score >= summary["best_profit_score"]
    )
    if all_positives and all_negatives:
        summary["ks"], summary["ks_depth"], summary["ks_score"] = best_threshold(
            rows, lambda row: positives(row) / all_positives - negatives(row) / all_negatives
        )
        beaten = sum(positives(r) * total(rows, negatives, Cut(r.score, Fraction(1, 2))) for r in rows if r.positive)
        summary["auc"] = 1 - beaten / (all_positives * all_negatives)
    rules = [(row, Cut(row.score, Fraction(1))) for row in rows if row.positive]
    precision = sum(row.weight * total(rows, positives, cut) / total(rows, weight, cut) for row, cut in rules)
    return summary | {"average_precision": divide(precision, all_positives)}


def placements(rows, score=lambda row: row.score):
    """DeLong's: for each row, the share of the other class that it is rightly ordered with."""

    def placement(row):
        others = [other for other in rows if other.positive != row.positive]
        sign = 1 if row.positive else -1
        right = sum(
            o.weight * (Fraction(1, 2) if score(o) == score(row) else sign * score(row) > sign * score(o))
            for o in others
        )
        return right / sum(other.weight for other in others)

    return list(map(placement, rows))


def delong(rows, values):
    """The mean of the positives' values, and its variance. None where a class has a single row."""
    mean, variance = sum(positives(r) * v for r, v in zip(rows, values, strict=True)) / total(rows, positives), 0
    for side in (False, True):
        own = [(row, value) for row, value in zip(rows, values, strict=True) if row.positive == side]
        divisor = sum(row.weight for row, _ in own) ** 2 - sum(row.squared for row, _ in own)
        if divisor <= 0:
            return mean, None
        variance += sum(row.squared * (value - mean) ** 2 for row, value in own) / divisor
    return mean, variance


def share_above(rows, value, row):
    """With half of the row's own tie."""
    return total(rows, value, Cut(row.score, Fraction(1, 2)))


def lorenz(rows):
    """Twice the area over the diagonal, and each row's influence on it per unit of weight."""
    whole, found = total(rows, size), total(rows, positives)
    if not (whole and found > 0):
        return None, None
    ranks = [1 - share_above(rows, size, row) / whole for row in rows]
    area = sum(positives(row) * rank for row, rank in zip(rows, ranks, strict=True)) / found
    return 2 * area - 1, [
        2
        * (
            row.positive * (rank - area) / found
            + row.exposure * (share_above(rows, positives, row) / found - area) / whole
        )
        for row, rank in zip(rows, ranks, strict=True)
    ]


def arms(rows, share):
    """The weight and the mean outcome of the treated, and of the control."""
    found = {}
    for name, arm in (("treated", True), ("control", False)):
        own = [(row, share(row)) for row in rows if row.treated == arm]
        found[f"rows_{name}"] = sum(row.weight * part for row, part in own)
        found[f"rate_{name}"] = divide(sum(positives(row) * part for row, part in own), found[f"rows_{name}"])
    rates = found["rate_treated"], found["rate_control"]
    return found | {"uplift": None if None in rates else rates[0] - rates[1]}


def qini(rows):
    """The area, and each row's influence on it per unit of weight."""
    whole, by_arm = total(rows, weight), arms(rows, lambda row: 1)
    if by_arm["uplift"] is None:
        return None, None
    size_of, mean = (
        {arm: by_arm[f"{kind}_{name}"] for arm, name in enumerate(("control", "treated"))} for kind in ("rows", "rate")
    )

    def arm_mean(values, arm):
        return (
            sum(row.weight * value for row, value in zip(rows, values, strict=True) if row.treated == arm)
            / size_of[arm]
        )

    def signed(row):
        return (1 if row.treated else -1) / size_of[row.treated]

    ranks = [1 - share_above(rows, weight, row) / whole for row in rows]
    mean_rank = [arm_mean(ranks, arm) for arm in (0, 1)]
    z = [
        (row.positive - mean[row.treated]) * (rank - mean_rank[row.treated])
        for row, rank in zip(rows, ranks, strict=True)
    ]
    h = [share_above(rows, lambda o: signed(o) * o.weight * (o.positive - mean[o.treated]), row) for row in rows]
    mean_z, mean_h = (
        [arm_mean(z, arm) for arm in (0, 1)],
        sum(r.weight * v for r, v in zip(rows, h, strict=True)) / whole,
    )
    return mean_z[1] - mean_z[0], [
        signed(row) * (own_z - mean_z[row.treated]) + (own_h - mean_h) / whole
        for row, own_z, own_h in zip(rows, z, h, strict=True)
    ]


def variance(rows, influences):
    return sum(row.squared * value**2 for row, value in zip(rows, influences, strict=True))


def tail_allowance(rows):
    """The factor by which the variance of a share of a target's total is enlarged."""
    found, whole = total(rows, positives), total(rows, size)
    if not found or any(row.positive < 0 for row in rows):
        return 1
    dispersion = sum(row.squared * (row.positive - row.exposure * found / whole) ** 2 for row in rows) / found
    squares = sum(row.squared * row.positive**2 for row in rows)
    cubes = sum(row.squared**2 / row.weight * row.positive**3 for row in rows)
    return 1 + 7 * (1 - squares**2 / (cubes * found)) * math.sqrt(min(dispersion / found, 1))


def calibration(rows, cuts):
    """For scores that are probabilities."""
    chances = [min(Fraction(row.score) * row.exposure, 1) for row in rows]
    pairs, whole = list(zip(rows, chances, strict=True)), total(rows, weight)
    surprise = sum(row.weight * -math.log(max(p if row.positive else 1 - p, 2**-52)) for row, p in pairs)
    spread = sum(row.weight * (1 - 2 * p) ** 2 * p * (1 - p) for row, p in pairs)
    rules, statistic = [Cut(cut.score, Fraction(math.ceil(cut.share))) for cut in cuts], 0
    for start, end in zip([NOBODY, *rules], rules, strict=False):
        count, found, predicted = (total(rows, f, end) - total(rows, f, start) for f in (weight, positives, expected))
        statistic += (
            (found - predicted) ** 2 / (predicted * (1 - predicted / count))
            if 0 < predicted < count
            else math.inf
            if found != predicted
            else 0
        )
    return {
        "brier": divide(sum(row.weight * (row.positive - p) ** 2 for row, p in pairs), whole),
        "log_loss": divide(surprise, whole),
        "spiegelhalter_z": divide(
            sum(row.weight * (row.positive - p) * (1 - 2 * p) for row, p in pairs), math.sqrt(spread)
        ),
        "hosmer_lemeshow": statistic if whole else None,
    }


def expected(row):
    return row.size * Fraction(row.score)
