"""The language model and the scorer alone, without input or output."""

from functools import partial
from pathlib import Path

from benchmarks import table
from benchmarks.bench import MODELS, Bench
from benchmarks.calls import Setting, proteins_of
from benchmarks.measure import Cost, in_new_process, timed
from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.esm.weights import CHECKPOINTS
from tolva.home import Home
from tolva.prediction.results import RESIDUES_IN_PIECE
from tolva.prediction.saturation import all_substitutions, scannable_positions
from tolva.protein import Protein
from tolva.threads import map_in_threads

CHECKPOINT = "esm2-35m"
# ESM-2 was trained on at most 1,022 residues, so the reference can read these whole.
LENGTHS = range(100, 1_023)


def language_model(bench: Bench) -> None:
    table.header(
        "ESM-2 35M, after one call to warm up. PyTorch reads each protein whole; tolva reads "
        "overlapping tiles, and each residue counts once.",
        "residues a second",
    )
    draw = bench.draw(bench.scaled(16), LENGTHS)
    arguments = list(draw.sequences.values()), bench.given.threads
    peer, own = in_new_process(_pytorch, *arguments), in_new_process(_tolva, *arguments)
    table.row(str(draw), "PyTorch fp32", peer, f"{draw.residues / peer.wall:,.0f}")
    figure = f"{draw.residues / own.wall:,.0f} ({table.times_faster(own, peer)})"
    table.row(str(draw), "tolva, int8", own, figure)


def scoring(bench: Bench) -> None:
    table.header("The whole ensemble, with the evidence in memory.", "substitutions a second")
    many, few = bench.draw(bench.scaled(200)), bench.draw(bench.scaled(10))
    for model, draw in (dict.fromkeys(MODELS, many) | {"accurate": few}).items():
        cost = in_new_process(_score, bench.stored(model, draw), draw.fasta)
        table.row(
            f"`{model}`, {draw}", table.PYTHON, cost, f"{19 * draw.residues / cost.wall:,.0f}"
        )


def _tolva(sequences: list[str], threads: int) -> Cost:
    block = LanguageModelBlock(CHECKPOINT, Home.locate(), threads)
    proteins = [Protein("", sequence) for sequence in sequences]
    block.compute(proteins[:1])
    return timed(partial(block.compute, proteins))


def _pytorch(sequences: list[str], threads: int) -> Cost:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(threads)
    checkpoint = CHECKPOINTS[CHECKPOINT]
    name, revision = checkpoint.repository, checkpoint.revision
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    model = transformers.EsmForMaskedLM.from_pretrained(name, revision=revision).eval()
    tokens = [tokenizer(sequence, return_tensors="pt") for sequence in sequences]

    @torch.inference_mode()
    def encode(count: int) -> None:
        for each in tokens[:count]:
            model(**each)

    encode(1)
    return timed(partial(encode, len(tokens)))


def _score(setting: Setting, fasta: Path) -> Cost:
    predictor = setting.predictor()
    proteins = proteins_of(predictor, fasta)
    positions = [scannable_positions(protein, predictor.references) for protein in proteins]
    residues = predictor.gatherer.gather(proteins, positions)

    def piece(start: int) -> None:
        own = residues.take(slice(start, start + RESIDUES_IN_PIECE))
        predictor.model.score(all_substitutions(own))

    starts = range(0, len(residues), RESIDUES_IN_PIECE)
    return timed(lambda: list(map_in_threads(piece, starts, setting.threads)))
