"""Other libraries, as their documentation uses them, and the FCA paper's method in PyTorch."""

import math
import warnings
from functools import partial
from typing import Any

import numpy as np
import torch
from crepes import WrapClassifier
from draws import ALPHA, Draw, Sets, main, seconds_a_synthetic_row
from mapie.classification import CrossConformalClassifier, SplitConformalClassifier
from online_cp import ConformalNearestNeighboursClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn.functional import normalize, one_hot
from torchcp_alone import predictor, score


def logistic() -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def halves(draw: Draw) -> tuple[Any, np.ndarray, np.ndarray]:
    """A model of one half, and the other half."""
    training, rest, labels, rest_labels = train_test_split(
        draw.features, draw.labels, test_size=0.5, stratify=draw.labels, random_state=0
    )
    return logistic().fit(training, labels), rest, rest_labels


def mapie_split(draw: Draw) -> Sets:
    model, *rest = halves(draw)
    mapie = SplitConformalClassifier(model, confidence_level=1 - ALPHA).conformalize(*rest)
    return lambda rows: mapie.predict_set(rows)[1][:, :, 0]


def mapie_cross(draw: Draw) -> Sets:
    mapie = CrossConformalClassifier(logistic(), confidence_level=1 - ALPHA, cv=StratifiedKFold(5))
    mapie.fit_conformalize(draw.features, draw.labels)
    return lambda rows: mapie.predict_set(rows, agg_scores="crossval")[1][:, :, 0]


def torchcp_split(draw: Draw, kind: Any) -> Sets:
    model, rest, labels = halves(draw)

    def logits(rows: np.ndarray) -> Any:
        return torch.from_numpy(model.decision_function(rows))

    split = kind(score.LAC(), alpha=ALPHA, device="cpu")
    split.calculate_threshold(logits(rest), torch.from_numpy(labels).long(), ALPHA)
    return lambda rows: split.predict_with_logits(logits(rows)).numpy().astype(bool)


def crepes_split(draw: Draw, by_class: bool) -> Sets:
    model, *rest = halves(draw)
    wrapped = WrapClassifier(model)
    wrapped.calibrate(*rest, class_cond=by_class, seed=0)
    return lambda rows: wrapped.predict_set(rows, labels=False, confidence=1 - ALPHA).astype(bool)


def online_cp(draw: Draw) -> Sets:
    classes = np.unique(draw.labels)
    model = ConformalNearestNeighboursClassifier(k=3, label_space=classes, rnd_state=0)
    model.learn_initial_training_set(draw.features, draw.labels)
    return lambda rows: np.array(
        [[c in found for c in classes] for found in (model.predict(x, epsilon=ALPHA) for x in rows)]
    )


def pytorch_fca(draw: Draw) -> Sets:
    """For each image and label: solve SS-Text on the N + 1 rows, score them all, and rank."""
    text = torch.from_numpy(draw.prototypes).float()
    support, labels = torch.from_numpy(draw.features), torch.from_numpy(draw.labels).long()
    rank = math.ceil((len(support) + 1) * (1 - ALPHA))

    def is_kept(rows: torch.Tensor, candidate: int) -> bool:
        both = torch.cat([labels, torch.tensor([candidate])])
        weights = text + one_hot(both, len(text)).float().T @ rows
        logits = draw.logit_scale * rows @ normalize(weights).T
        scores = -logits.log_softmax(1).gather(1, both[:, None])[:, 0]
        return bool(scores[-1] <= scores[:-1].kthvalue(rank).values)

    def sets_of(new: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            extended = (torch.cat([support, row[None]]) for row in torch.from_numpy(new))
            return np.array([[is_kept(rows, y) for y in range(len(text))] for rows in extended])

    return sets_of


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(
        {
            "marginal: FCA in PyTorch": pytorch_fca,
            "marginal: MAPIE, split": mapie_split,
            "marginal: MAPIE, cross-conformal": mapie_cross,
            "marginal: TorchCP, split": partial(torchcp_split, kind=predictor.SplitPredictor),
            "marginal: crepes, split smoothed": partial(crepes_split, by_class=False),
            "marginal: online-cp, 3 neighbours": online_cp,
            "class: TorchCP, split": partial(
                torchcp_split, kind=predictor.ClassConditionalPredictor
            ),
            "class: crepes, split smoothed": partial(crepes_split, by_class=True),
        },
        {"PyTorch": seconds_a_synthetic_row(pytorch_fca, 96)},
    )
