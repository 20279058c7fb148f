"""Random weights behind the calls that the recipes make of the authors' packages."""

import torch


class TinyTowers(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.vision_model = torch.nn.Sequential(
            torch.nn.Conv2d(3, 4, 3), torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten()
        )
        self.letters = torch.nn.EmbeddingBag(256, 16)
        self.logit_scale = torch.nn.Parameter(torch.tensor(3.0))

    def embed(self, texts):
        return self.letters(letters_of(texts))


def letters_of(texts):
    return torch.tensor([list(text.encode()) for text in texts])
