import open_clip
from tiny_towers import TinyTowers, letters_of


class Conch(TinyTowers):
    def encode_image(self, pixels, proj_contrast, normalize):
        return self.vision_model(pixels)

    def encode_text(self, tokens):
        return self.letters(tokens)


def create_model_from_pretrained(_, weights, hf_auth_token=None):
    return Conch(), open_clip.image_transform(448, is_train=False)


def get_tokenizer():
    return letters_of


def tokenize(tokenizer, texts):
    return tokenizer(texts)
