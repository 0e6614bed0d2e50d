"""Real Hugging Face classifiers of several architectures, with random weights and a few thousand parameters."""

import json
import string

import torch
import transformers
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.support import posts

_BERT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
_WIDE = {"initializer_range": 0.5}  # so that a wrong input shows in the scores
SIZES = {
    "bert": _BERT | _WIDE,
    "roberta": _BERT | _WIDE | {"max_position_embeddings": 130},
    "longformer": _BERT | _WIDE | {"attention_window": 8, "max_position_embeddings": 1026},
    "xlnet": {"d_model": 16, "n_layer": 1, "n_head": 2, "d_head": 8, "d_inner": 16} | _WIDE,
    "t5": {"d_model": 16, "num_layers": 1, "num_heads": 2, "d_kv": 8, "d_ff": 16, "decoder_start_token_id": 1},
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2} | _WIDE,
}


def _word_tokenizer(folder):
    words = ["<s>", "<pad>", "</s>", "<unk>", *sorted({*" ".join(posts().text).split()})]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.TokenizersBackend(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    return len(words)


def _bertweet_tokenizer(folder):
    """The files as BERTweet's authors publish them."""
    letters = string.ascii_letters + string.punctuation
    pieces = [*letters, *(f"{letter}@@" for letter in letters), "ri@@", "ver", "river", "t!"]
    merges = ["r i", "v e", "ve r</w>", "ri ver</w>", "t !</w>"]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    (folder / "bpe.codes").write_text("".join(f"{merge} 1\n" for merge in merges))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertweetTokenizer", "normalization": true}')
    return len(pieces) + 5


def classifier(folder, kind="bert", labels=("fine", "toxic"), *, slow=False, pickled=False, **config):
    """`config` is written over the saved config.json."""
    folder.mkdir()
    size = (_bertweet_tokenizer if slow else _word_tokenizer)(folder)
    special = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    settings = transformers.AutoConfig.for_model(
        kind, vocab_size=size, id2label=dict(enumerate(labels)), **special, **SIZES[kind]
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForSequenceClassification.from_config(settings).save_pretrained(folder)
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | config))
    if pickled:
        torch.save(load_file(weights := folder / "model.safetensors"), folder / "pytorch_model.bin")
        weights.unlink()
    return folder


def own_logits(folder, texts):
    """What transformers itself makes of each text."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    with torch.no_grad():
        return torch.cat([network(**tokenizer(text, return_tensors="pt")).logits for text in texts])
