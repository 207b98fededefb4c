"""From the members' probabilities to an answer: the site rule and the reject option."""

import numpy as np

from tolva.evidence.residues import Substitutions
from tolva.features.annotations import site_matrix
from tolva.models.scores import Call, Scores

NO_RULE = 0.5


def share_at_site(substitutions: Substitutions, shares: np.ndarray) -> np.ndarray:
    """The harmful share of the most one-sided kind of site at each substitution, or `NO_RULE`."""
    leanings = site_matrix(substitutions.residues)[:, 1:] * (shares - NO_RULE)
    strongest = np.abs(leanings).argmax(axis=1)
    return NO_RULE + leanings[np.arange(len(leanings)), strongest][substitutions.row]


def with_site_rule(probabilities: np.ndarray, share: np.ndarray) -> np.ndarray:
    """PON-P2's P = Pa + Prf - Pa Prf. At a mostly neutral kind, the classes swap places."""
    return np.select(
        [share > NO_RULE, share < NO_RULE],
        [share + probabilities - share * probabilities, share * probabilities],
        probabilities,
    )


def with_rejection(probabilities: np.ndarray, confidence: float) -> Scores:
    """Calls a row only if Chebyshev's interval over (members, rows) excludes 0.5."""
    # Summed member by member: NumPy's own order depends on the array's shape.
    mean = np.asarray(sum(probabilities)) / len(probabilities)
    variance = sum((probabilities - mean) ** 2) / max(len(probabilities) - 1, 1)
    reach = np.sqrt(variance / (1 - confidence))
    lower, upper = np.maximum(mean - reach, 0), np.minimum(mean + reach, 1)
    call = np.select([lower > 0.5, upper < 0.5], [Call.PATHOGENIC, Call.NEUTRAL], Call.UNKNOWN)
    return Scores(mean, lower, upper, call.astype(np.uint8))
