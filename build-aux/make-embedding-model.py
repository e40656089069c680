#!/usr/bin/env python3
"""make-embedding-model.py OUTPUT.gguf: downloads all-MiniLM-L6-v2, and converts it for llama.cpp's server.

Needs the packages gguf, huggingface_hub and safetensors.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


def read_json(name: str) -> Any:
    return json.loads(Path(hf_hub_download(REPOSITORY, name)).read_bytes())


def convert_token(token: str) -> str:
    """WordPiece marks the continuation of a word, where llama.cpp marks its start."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else "\u2581" + token


def convert_model(path: str) -> None:
    config, vocabulary = read_json("config.json"), read_json("tokenizer.json")["model"]["vocab"]
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_token_list([convert_token(token) for token in sorted(vocabulary, key=vocabulary.get)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
        if not name.startswith(("pooler.", "embeddings.position_ids")):
            gguf_name = names.get_name(name, try_suffixes=[".weight", ".bias"])
            if gguf_name is None:
                raise ValueError(f"the tensor {name} has no GGUF name")
            writer.add_tensor(gguf_name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert_model(sys.argv[1])
