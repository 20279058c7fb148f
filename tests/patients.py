"""Simulated patients, of whom the hard ones have the most images."""

from dataclasses import dataclass
from itertools import count

import numpy as np

NUMBERS = count()


@dataclass
class Patients:
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray

    def __iter__(self):
        return iter((self.X, self.y, self.groups))

    def by_patient(self, hits, among=None):
        """The mean over patients of their own share, among those of their images."""
        among = np.ones(len(hits), bool) if among is None else among
        _, numbers, sizes = np.unique(self.groups[among], return_inverse=True, return_counts=True)
        return np.mean(np.bincount(numbers, hits[among]) / sizes)


def _images_of(random, patients, most):
    is_hard = random.random(patients) < 0.2
    sizes = np.where(is_hard, random.integers(most // 2 + 1, most + 1, patients), 1)
    owners = np.repeat(np.arange(patients), sizes + random.integers(0, 2, patients) * (most > 1))
    return owners, is_hard[owners], owners + 10**6 * next(NUMBERS)


def with_classes(random, patients, shares=(0.5, 0.3, 0.2), mixed=0.3, most=10, signal=2.5):
    """X holds logits, which serve as features too. A share `mixed` of images have any class."""
    owners, is_hard, groups = _images_of(random, patients, most)
    classes = len(shares)
    y = random.choice(classes, patients, p=shares)[owners]
    y = np.where(random.random(len(y)) < mixed, random.choice(classes, len(y), p=shares), y)
    noise = random.normal(size=(patients, classes))[owners] + random.normal(size=(len(y), classes))
    X = 0.7 * noise + np.eye(classes)[y] * np.where(is_hard, 0.3, signal)[:, None]
    return Patients(X.astype("f4"), y, groups)


def with_findings(random, patients, findings=4, most=10):
    """X holds logits. A patient's findings are hard or easy together."""
    owners, is_hard, groups = _images_of(random, patients, most)
    prone = random.random((patients, findings)) < 0.35
    y = prone[owners] & (random.random((len(owners), findings)) < 0.8)
    noise = random.normal(size=(patients, 1))[owners] + 0.5 * random.normal(size=y.shape)
    X = noise + y * np.where(is_hard, 0.5, 3)[:, None] - 1.5
    return Patients(X.astype("f4"), y.astype(int), groups)
