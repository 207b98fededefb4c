import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from tests.support import EXAMPLES, example_sequence
from tolva.alphabet import AMINO_ACIDS
from tolva.errors import SetupError
from tolva.evidence.esm import weights
from tolva.evidence.esm.encoder import Encoder, Encoding
from tolva.evidence.esm.tiles import OVERLAP, TILE_LENGTH, stretches_of, tiles_for
from tolva.home import Home
from tolva.protein import Protein

CHECKPOINT = weights.CHECKPOINTS["esm2-35m"]


def encoded(sequence, home):
    encoder = Encoder(weights.converted_graph(CHECKPOINT, home))
    tiles = map(encoder.encode, stretches_of(Protein("", sequence)))
    return Encoding(*map(np.concatenate, zip(*tiles, strict=True)))


@given(st.integers(1, 100_000))
def test_tiles_cover_each_residue_once_and_away_from_their_cut_ends(length):
    tiles = tiles_for(length)
    assert [tile.keep_start for tile in tiles] == [0, *(tile.keep_stop for tile in tiles[:-1])]
    assert tiles[-1].keep_stop == tiles[-1].stop == length
    for tile in tiles:
        assert tile.stop - tile.start <= TILE_LENGTH
        assert tile.start == 0 or tile.keep_start - tile.start == OVERLAP // 2
        assert tile.stop == length or tile.stop - tile.keep_stop == OVERLAP // 2


def test_int8_graph_agrees_with_the_reference_implementation(home):
    import torch
    import transformers

    source = {
        "pretrained_model_name_or_path": CHECKPOINT.repository,
        "revision": CHECKPOINT.revision,
    }
    tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    model = transformers.EsmForMaskedLM.from_pretrained(**source).eval()
    sequence = example_sequence()[:150] + "XUBZ" + example_sequence()[154:300]
    with torch.no_grad():
        expected = model(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True)
    logits = expected.logits[0, 1:-1, tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))].numpy()
    middle = expected.hidden_states[CHECKPOINT.middle_layer][0, 1:-1]
    middle = torch.nn.functional.layer_norm(middle, middle.shape[1:]).numpy()
    last = expected.hidden_states[-1][0, 1:-1].numpy()

    found = encoded(sequence, home)
    assert spearmanr(found.logits.ravel(), logits.ravel()).statistic > 0.99
    for ours, theirs in zip(np.hsplit(found.embedding, 2), (middle, last), strict=True):
        assert ((ours - theirs) ** 2).mean() < 0.04 * theirs.var(axis=0).mean()


def test_weights_fit_the_seven_bits_that_processors_without_vnni_need(home):
    import onnx

    constants = onnx.load(weights.converted_graph(CHECKPOINT, home)).graph.initializer
    matrices = [onnx.numpy_helper.to_array(each) for each in constants]
    largest = max(np.abs(each).max() for each in matrices if each.dtype == np.int8)
    assert 2 * 255 * int(largest) <= np.iinfo(np.int16).max


def test_a_tiled_protein_keeps_every_residue_in_its_place(home):
    sequence = example_sequence() * 2
    logits = encoded(sequence, home).logits
    likeliest = np.array(list(AMINO_ACIDS))[logits.argmax(axis=1)]
    assert (likeliest == np.array(list(sequence))).mean() > 0.9


def test_weights_come_from_a_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv(weights.FOLDER_SETTING, str(weights.published_weights(CHECKPOINT, home)))
    converted = weights.converted_graph(CHECKPOINT, Home(tmp_path / "other", offline=True))
    assert converted.read_bytes() == weights.converted_graph(CHECKPOINT, home).read_bytes()


def test_a_cut_off_download_is_refused_and_leaves_nothing(home, tmp_path, monkeypatch):
    whole = weights.published_weights(CHECKPOINT, home)
    for name in weights.FILES:
        with (whole / name).open("rb") as stream:
            (tmp_path / name).write_bytes(stream.read(1_000_000))
    monkeypatch.setenv(weights.FOLDER_SETTING, str(tmp_path))
    other = Home(tmp_path / "other", offline=True)
    with pytest.raises(SetupError, match="damaged"):
        weights.converted_graph(CHECKPOINT, other)
    assert not other.root.exists()


def test_no_network_and_no_weights_is_one_line(tolva, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    output = tmp_path / "earlier.tsv"
    output.write_text("earlier results")
    finished = tolva("scan", EXAMPLES / "btk.fasta", "--home", tmp_path / "other", "-o", output)
    assert finished.status == 1
    [line] = finished.err.splitlines()
    assert "huggingface.co/facebook/esm2_t12_35M_UR50D" in line
    assert weights.FOLDER_SETTING in line
    assert output.read_text() == "earlier results"


def test_a_truncated_graph_is_an_error(home, tmp_path):
    damaged = tmp_path / "damaged.onnx"
    damaged.write_bytes(weights.converted_graph(CHECKPOINT, home).read_bytes()[:1_000_000])
    with pytest.raises(SetupError, match="Delete it"):
        Encoder(damaged)
