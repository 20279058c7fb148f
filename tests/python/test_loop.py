"""Fitting again, starting a second site and monitoring, by simulation on the real skin features."""

import numpy as np
import pytest
from command_line import shared_data
from loop import Skin, mean_and_error

STANDARD_ERRORS = 3.5


@pytest.fixture
def skin():
    return Skin(shared_data("skin/siglip.npz"))


def rounds_of(skin, way):
    """Rounds x classes of the most that coverage may be, and each round's sizes by draw."""
    draws = np.array([skin.rounds(way, "log") for _ in range(30)])
    means, errors = mean_and_error(draws)
    return (means + STANDARD_ERRORS * errors)[:, :-1], draws[:, :, -1]


@pytest.mark.parametrize("way", ["with the audit", "audit alone"])
def test_three_rounds_keep_each_miss_rate_and_shrink_the_sets(skin, way):
    coverages, sizes = rounds_of(skin, way)
    # With `as_one`, only the cancers have a promise of their own.
    promised = np.isin(skin.classes, ["akiec", "bcc", "mel"]) | (way == "with the audit")
    assert coverages[:, promised].min() >= 0.9
    gain, error = mean_and_error(sizes[:, 0] - sizes[:, -1])
    assert gain > STANDARD_ERRORS * error


def test_adding_the_referred_cases_as_they_are_fails_that_test(skin):
    coverages, _ = rounds_of(skin, "with the referred")
    assert coverages[0].min() >= 0.9 > coverages[1:, skin.classes == "mel"].min()


@pytest.mark.parametrize(("site", "gain"), [("milk_dermoscopic", 0.07), ("milk_clinical", 0.03)])
def test_other_sites_shrink_a_new_sites_sets_and_leave_its_coverage(skin, site, gain):
    (alone, taught), errors = mean_and_error([skin.second_site(site) for _ in range(150)])
    assert errors[1, 0] < 0.005
    assert taught[0] + STANDARD_ERRORS * errors[1, 0] >= 0.9
    assert taught[1] <= (1 - gain) * alone[1]


def test_labels_for_the_referred_alone_raise_no_alarm(skin):
    found = [skin.with_referred_labels("log") for _ in range(40)]
    assert np.mean([bool(one.shortfalls) for one in found]) <= 0.05
    assert {(one.labels_representative, one.labelled) for one in found} == {(False, 0)}


def test_a_tenth_of_foreign_images_sounds_the_alarm_within_20_days(skin):
    histology = np.load(shared_data("histology/siglip.npz"))["features"]

    def rate(share, days):
        return np.mean([skin.sounds_shift("log", histology, share, days) for _ in range(200)])

    assert rate(0.1, 20) >= 0.95 - STANDARD_ERRORS * np.sqrt(0.95 * 0.05 / 200)
    assert rate(0, 100) <= 0.04 + STANDARD_ERRORS * np.sqrt(0.04 * 0.96 / 200)
