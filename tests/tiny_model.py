"""A real BERT folder with random weights: quick, and texts that share words get similar vectors."""

import json
import string

import ml_dtypes
import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WIDTH = 32
TYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}


def save_weights(path, weights, dtype="F32"):
    header, data = {}, b""
    for name, array in weights.items():
        raw = array.astype(TYPES[dtype]).tobytes()
        header[name] = {
            "dtype": dtype,
            "shape": array.shape,
            "data_offsets": [len(data), len(data) + len(raw)],
        }
        data += raw
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def save_tiny_reranker(folder):
    return save_tiny_model(folder, architectures=["BertForSequenceClassification"], id2label={"0": "score"})


def save_tiny_model(folder, seed=0, pooling="mean_tokens", prompts=None, window=256, dtype="F32", **config):
    pieces = [*string.ascii_lowercase, *string.digits]
    pieces += [a + b for a in pieces for b in pieces]
    vocabulary = ["[UNK]", "[CLS]", "[SEP]", *pieces, *(f"##{piece}" for piece in pieces)]
    tokenizer = Tokenizer(models.WordPiece({token: at for at, token in enumerate(vocabulary)}))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]
    tokenizer.post_processor = processors.TemplateProcessing(single=marks)
    (folder / "1_Pooling").mkdir(parents=True)
    tokenizer.save(str(folder / "tokenizer.json"))

    random = np.random.default_rng(seed)
    layer = "encoder.layer.0"
    weights = {
        "embeddings.word_embeddings.weight": random.normal(size=(len(vocabulary), WIDTH)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.01, (512, WIDTH)),
    }
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(WIDTH), f"{name}.LayerNorm.bias": np.zeros(WIDTH)}
    linear = ("self.query", "self.key", "self.value", "output.dense")
    for name in (*(f"attention.{part}" for part in linear), "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = random.normal(0, 0.05, (WIDTH, WIDTH))
        weights[f"{layer}.{name}.bias"] = np.zeros(WIDTH)
    if "architectures" in config:
        weights["embeddings.token_type_embeddings.weight"] = random.normal(size=(2, WIDTH))
        weights["pooler.dense.weight"] = random.normal(size=(WIDTH, WIDTH))
        weights["classifier.weight"] = random.normal(size=(1, WIDTH))
    save_weights(folder / "model.safetensors", weights, dtype)

    shape = {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 512}
    files = {
        "config.json": {"model_type": "bert", "hidden_act": "gelu"} | shape | config,
        "modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "sentence_bert_config.json": {"max_seq_length": window},
        "config_sentence_transformers.json": {"prompts": prompts or {}},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder
