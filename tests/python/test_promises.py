"""Each sentence of promise, and a simulation of the very quantity that it names."""

import numpy as np
import pytest
from patients import Patients, with_classes, with_findings

import coverset
from coverset import ConformalClassifier

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")
CANCER = {"cancer": [2]}


def trials(draw, support, count=300, test=300, **options):
    """Each has a new support set and new patients."""
    random = np.random.default_rng(0)
    for _ in range(count):
        fitted = ConformalClassifier(**{"content": "logits"} | options).fit(*draw(random, support))
        new = draw(random, test)
        yield fitted, new, fitted.predict_all(new.X, groups=new.groups)


def assert_at_least(shares, target, margin=0.03):
    shares = np.array(shares, float)
    reach = 3.5 * shares.std(0) / np.sqrt(len(shares))
    assert np.all(shares.mean(0) + reach >= target), shares.mean(0)
    assert np.all(reach < margin), "the simulation is too small to notice a fault"


def held(answers, labels):
    return answers.sets[np.arange(len(labels)), labels]


def not_wrong(answers, labels):
    return (answers.decisions == "review") | (answers.decisions == labels)


@pytest.mark.parametrize("content", ["logits", "features"])
def test_for_each_class_counting_one_random_image_of_that_class(content):
    kept, by_image = [], []
    for fitted, new, answers in trials(with_classes, 80, content=content, plain_sets=True):
        assert "one random image of that class from each" in fitted.summary_.statement
        assert "at most 10% get a wrong answer without review" in fitted.summary_.statement
        hits = held(answers, new.y), not_wrong(answers, new.y)
        kept.append([new.by_patient(own, new.y == c) for c in range(3) for own in hits])
        by_image.append(hits[0].mean())
    assert_at_least(kept, 0.9)
    assert np.mean(by_image) < 0.87, "counted by image, the promise would be false"


def test_over_all_classes_counting_one_random_image():
    kept = []
    for fitted, new, answers in trials(with_classes, 50, guarantee="marginal", plain_sets=True):
        assert fitted.summary_.statement.startswith("Over all classes together")
        assert "prevalence included" in fitted.summary_.statement
        kept.append(new.by_patient(held(answers, new.y)))
    assert_at_least(kept, 0.9)


@pytest.mark.parametrize("guarantee", ["source", "class+source"])
def test_at_each_source(guarantee):
    random, kept = np.random.default_rng(0), []
    for _ in range(200):
        sites = {"easy": 3.0, "hard": 1.0}
        own = [with_classes(random, 70, signal=signal) for signal in sites.values()]
        sources = np.repeat(list(sites), [len(x.y) for x in own])
        fitted = ConformalClassifier(None, guarantee, content="logits", plain_sets=True)
        fitted.fit(*map(np.concatenate, zip(*own, strict=True)), sources)
        assert "at each source" in fitted.summary_.statement
        new = with_classes(random, 300, signal=sites["hard"])
        hits = held(fitted.predict_all(new.X, sources="hard"), new.y)
        kept.append(new.by_patient(hits, None if guarantee == "source" else new.y == 2))
    assert_at_least(kept, 0.9)


def test_judging_each_patient_on_all_their_images():
    def draw(random, patients):
        return with_classes(random, patients, mixed=0)

    kept = []
    for fitted, new, answers in trials(draw, 90, per="group", plain_sets=True):
        assert "on all their images together" in fitted.summary_.statement
        labels = new.y[np.unique(new.groups, return_index=True)[1]]
        kept.append([held(answers, labels)[labels == c].mean() for c in range(3)])
    assert_at_least(kept, 0.9)


def test_with_a_confidence_for_that_share_of_support_sets():
    kept = []
    for fitted, new, answers in trials(with_classes, 250, test=4000, confidence=0.8, count=200):
        assert "for 80% of possible support sets" in fitted.summary_.statement
        kept.append([new.by_patient(held(answers, new.y), new.y == c) >= 0.9 for c in range(3)])
    assert_at_least(kept, 0.8, margin=0.11)


def test_the_error_of_answers_counting_one_random_image():
    keeps, keeps_unwarned = [], []
    for fitted, new, answers in trials(with_classes, 300, test=4000, max_error=0.05):
        if fitted.summary_.statement.startswith("Every case goes to review"):
            assert set(answers.decisions) == {"review"}
            keeps.append(True)
            continue
        assert fitted.summary_.statement.startswith("Of the answers given without review")
        assert "either a threshold that keeps it or none" in fitted.summary_.statement
        wrong = new.by_patient(~not_wrong(answers, new.y))
        keeps.append(wrong <= 0.05 * new.by_patient(answers.decisions != "review"))
        if "barely met" not in fitted.model_card().to_html():
            keeps_unwarned.append(keeps[-1])
    assert_at_least(keeps, 0.9, margin=0.07)
    assert 30 < len(keeps_unwarned) < len(keeps)
    assert_at_least(keeps_unwarned, 0.9, margin=0.15)


@pytest.mark.parametrize("content", ["logits", "features"])
def test_an_outcome_as_one_for_its_mix_and_each_other_class_alone(content):
    def draw(random, patients):
        drawn = with_classes(random, patients, (0.66, 0.04, 0.3))
        return drawn if 1 in drawn.y else draw(random, patients)

    options = {"outcome": CANCER, "as_one": "other", "content": content, "plain_sets": True}
    kept, ruled_out = [], []
    for fitted, new, answers in trials(draw, 70, **options):
        assert "with those of other as one" in fitted.summary_.statement
        hits = held(answers, (new.y != 2).astype(int))
        kept.append([new.by_patient(hits, new.y == 2), new.by_patient(hits, new.y != 2)])
        ruled_out.append(np.mean(~answers.sets[new.y == 2, 1]))
    assert_at_least(kept, 0.9)
    assert np.mean(ruled_out) > 0.3, "the rare class must no longer keep `other` in every set"


def test_where_every_patient_has_both_classes_half_of_them_train():
    def draw(random, patients):
        owners = np.repeat(np.arange(patients), 2 * random.integers(1, 4, patients))
        y = np.arange(len(owners)) % 2
        X = random.normal(size=(patients, 16))[owners] + random.normal(size=(len(y), 16))
        X[:, 0] += 3 * y
        return Patients((X + 1).astype("f4"), y, owners + random.integers(10**15))

    kept = []
    for fitted, new, answers in trials(draw, 39, content="features", plain_sets=True, test=100):
        assert "half its groups" in repr(fitted.summary_)
        kept.append([new.by_patient(held(answers, new.y), new.y == c) for c in (0, 1)])
    assert_at_least(kept, 0.9)
    assert np.mean(kept) < 0.93, "the jackknife+ would cover 95%"


def test_each_finding_counting_one_random_image_that_shows_it():
    kept = []
    for fitted, new, answers in trials(with_findings, 100):
        assert "one random image that shows it" in fitted.summary_.statement
        has = new.y[:, 0] == 1
        uncleared = answers.decisions != "no finding"
        shares = [(answers.sets[:, 0], has), (uncleared, has), (~answers.present[:, 0], ~has)]
        kept.append([new.by_patient(*own) for own in shares])
    assert_at_least(kept, 0.9)


@pytest.mark.parametrize("as_one", [None, "findings"])
def test_all_of_an_images_findings(as_one):
    kept = []
    for fitted, new, answers in trials(with_findings, 200, all_findings=True, as_one=as_one):
        assert ("who have any" in fitted.summary_.statement) == bool(as_one)
        whole = np.all(answers.sets >= new.y, axis=1)
        kept.append(new.by_patient(whole, new.y.any(1) if as_one else None))
    assert_at_least(kept, 0.9)
    assert not as_one or np.mean(kept) < 0.92, "the joint score wastes none of alpha"


def test_the_joint_scores_p_values_are_ranks_among_the_least_likely_findings():
    random = np.random.default_rng(0)
    (X, y, _), new = with_findings(random, 200, most=1), with_findings(random, 20)
    fitted = ConformalClassifier(content="logits", all_findings=True, as_one="findings").fit(X, y)
    least = np.where(y == 1, X, np.inf).min(1)[y.any(1)]
    expected = (1 + (least <= new.X[..., None]).sum(-1)) / (1 + len(least))
    np.testing.assert_allclose(fitted.predict_p(new.X), expected)


def test_a_patient_of_the_support_set_goes_to_review_unless_the_ids_are_independent():
    X, y, groups = with_classes(np.random.default_rng(0), 100)
    for content in ("logits", "features"):
        fitted = ConformalClassifier(content=content).fit(X, y, groups)
        rows, names = X[:40] + 0.3, [*groups[:20], *["new"] * 20]
        with pytest.warns(coverset.CoversetWarning, match="20 rows are of patients who are in"):
            frame = fitted.predict_all(rows, groups=names).to_frame()
        assert frame["flags"].str.contains("returning").tolist() == [True] * 20 + [False] * 20
        assert set(frame["decision"][:20]) == {"review"}
        apart = fitted.predict_all(rows, groups=names, independent_groups=True)
        assert apart.decisions.tolist() == fitted.predict_decision(rows).tolist()


def test_bags_and_patients_of_other_sizes_are_noticed(recwarn):
    random = np.random.default_rng(0)

    def bags(sizes):
        owners = np.repeat(np.arange(len(sizes)), sizes)
        X = random.normal(size=(len(owners), 2)) + 2 * np.eye(2)[owners % 2]
        return X.astype("f4"), owners % 2, owners + random.integers(10**15)

    def answers(fitted, sizes):
        recwarn.clear()
        X, _, groups = bags(sizes)
        frame = fitted.predict_all(X, groups=groups).to_frame()
        return frame, any("those of the support set had" in str(x.message) for x in recwarn)

    usual = np.arange(10, 110)
    pooled = ConformalClassifier(content="logits", per="group").fit(*bags(usual))
    frame, _ = answers(pooled, [3, 14, 15, 200])
    assert frame["flags"].str.contains("small-bag").tolist() == [True, True, False, False]
    assert set(frame["decision"][:2]) == {"review"}
    for fitted in (pooled, ConformalClassifier(content="logits").fit(*bags(usual))):
        assert answers(fitted, [20] * 30)[1]
        assert answers(fitted, [150] * 30)[1]
        assert sum(answers(fitted, random.choice(usual, 30))[1] for _ in range(200)) <= 6
