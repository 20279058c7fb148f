import torch
from tiny_towers import TinyTowers, letters_of
from torchvision.transforms import functional


class TextModel:
    def __init__(self, letters):
        self.letters = letters

    def tokenize(self, texts):
        return {"input_ids": letters_of(texts), "attention_mask": None}

    def __call__(self, input_ids, _):
        return self.letters(input_ids)


class FLAIRModel(TinyTowers):
    @classmethod
    def from_pretrained(cls, _):
        model = cls()
        model.text_model = TextModel(model.letters)
        return model

    def preprocess_image(self, array):
        height, width = (side * 512 // max(array.shape) for side in array.shape[:2])
        pixels = functional.resize(functional.to_tensor(array), [height, width])
        return torch.nn.functional.pad(pixels, (0, 512 - width, 0, 512 - height))[None]
