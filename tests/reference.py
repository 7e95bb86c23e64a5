"""The definitions, written the slow and obvious way, in exact fractions."""

import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass
class Row:
    score: float  # higher is better
    positive: bool
    segment: object = None
    weight: Fraction = Fraction(1)
    exposure: Fraction = Fraction(1)
    amount: Fraction = Fraction(0)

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
    return None if numerator is None or not denominator else Fraction(numerator) / denominator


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
        "max_lift": peak.get("cum_lift"),
        "max_lift_depth": peak.get("depth"),
        "max_lift_gain": peak.get("cum_gain"),
        **dict.fromkeys(["ks", "ks_depth", "ks_score", "auc"]),
    }
    summary["best_profit"], summary["best_profit_depth"], summary["best_profit_score"] = best_threshold(rows, profit)
    if all_positives and all_negatives:
        summary["ks"], summary["ks_depth"], summary["ks_score"] = best_threshold(
            rows, lambda row: positives(row) / all_positives - negatives(row) / all_negatives
        )
        beaten = sum(positives(r) * total(rows, negatives, Cut(r.score, Fraction(1, 2))) for r in rows if r.positive)
        summary["auc"] = 1 - beaten / (all_positives * all_negatives)
    rules = [(row, Cut(row.score, Fraction(1))) for row in rows if row.positive]
    precision = sum(row.weight * total(rows, positives, cut) / total(rows, weight, cut) for row, cut in rules)
    return summary | {"average_precision": divide(precision, all_positives)}
