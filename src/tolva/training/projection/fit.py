"""Trains the projection on residues drawn from whole proteins, labelled or not, and writes it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from tolva.alphabet import UNKNOWN
from tolva.evidence.esm.summary import COMPONENTS, PROJECTED
from tolva.evidence.gather import Gatherer
from tolva.models.network import NetworkScorer
from tolva.onnx_graph import Graph
from tolva.protein import Protein
from tolva.training.projection.embeddings import EmbeddingCache
from tolva.training.projection.targets import Targets, targets_for
from tolva.training.recipe import Run

RESIDUES_IN_ALL = 2_400_000
HIDDEN = (512, 256)
BOTTLENECK = 32
EPOCHS = 3
BATCH = 1024
SAMPLE_FOR_AXES = 80_000


def fit_projection(
    proteins: Sequence[Protein],
    embedded: Sequence[np.ndarray],
    cache: EmbeddingCache,
    gatherer: Gatherer,
    teacher: NetworkScorer,
    run: Run,
) -> bytes:
    """The projection's ONNX file. `embedded` holds each protein's positions in the cache."""
    random = np.random.default_rng(run.seed)
    torch.manual_seed(run.seed)
    each = RESIDUES_IN_ALL // len(proteins)
    positions = [
        np.sort(random.permutation(own[protein.codes[own] < UNKNOWN])[:each])
        for protein, own in zip(proteins, embedded, strict=True)
    ]
    residues = gatherer.gather(proteins, positions, run.progress)
    targets = targets_for(residues, teacher, run.threads)
    width = cache.embeddings(proteins[0], positions[0]).shape[1]
    embeddings = torch.empty(len(residues), width, dtype=torch.half)
    rows = embeddings.split([len(chosen) for chosen in positions])
    for protein, chosen, own in zip(proteins, positions, rows, strict=True):
        own[:] = torch.from_numpy(cache.embeddings(protein, chosen))

    sample = embeddings[random.permutation(len(embeddings))[:SAMPLE_FOR_AXES]].float()
    mean, spread = sample.mean(dim=0), sample.std(dim=0)
    for part in (*embeddings.split(SAMPLE_FOR_AXES), sample):
        part[:] = (part.float() - mean) / spread
    network = _train(embeddings, targets, run)
    return _export(network, sample, mean.numpy(), spread.numpy())


def _train(embeddings: torch.Tensor, targets: Targets, run: Run) -> nn.Sequential:
    values, weights = map(torch.from_numpy, targets)
    network = nn.Sequential(
        nn.Linear(embeddings.shape[1], HIDDEN[0]),
        nn.ReLU(),
        nn.Linear(*HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN[1], BOTTLENECK),
        nn.Linear(BOTTLENECK, values.shape[1]),
    )
    batches = -(-len(embeddings) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, EPOCHS * batches, pct_start=0.1)
    for epoch in range(EPOCHS):
        run.progress("Training the projection", epoch, EPOCHS)
        for batch in torch.randperm(len(embeddings)).split(BATCH):
            with torch.autocast("cpu", torch.bfloat16):
                predicted = network(embeddings[batch].bfloat16())
            loss = ((predicted.float() - values[batch]) ** 2 * weights[batch]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return network.requires_grad_(False)


def _export(
    network: nn.Sequential, sample: torch.Tensor, mean: np.ndarray, spread: np.ndarray
) -> bytes:
    weights = {name: tensor.numpy().T for name, tensor in network.state_dict().items()}
    # The components are one linear map of the bottleneck and the embedding, side by side.
    joined = torch.hstack([network[:-1](sample), sample]).numpy()
    centre = joined.mean(axis=0)
    joined -= centre
    covariance = (joined.T @ joined / len(joined)).astype(float)
    own, cross = covariance[:BOTTLENECK, :BOTTLENECK], covariance[:BOTTLENECK, BOTTLENECK:]
    explained = np.linalg.solve(own, cross)
    missed = _whitening(
        covariance[BOTTLENECK:, BOTTLENECK:] - cross.T @ explained, COMPONENTS - BOTTLENECK
    )
    axes = np.block(
        [[_whitening(own, BOTTLENECK), -explained @ missed], [np.zeros_like(cross.T), missed]]
    ).astype(np.float32)

    graph = Graph()
    embedding = graph.node("Cast", ["embedding"], to=1)
    standard = hidden = graph.node("Div", [graph.node("Sub", [embedding, mean]), spread])
    for layer in (0, 2, 4):
        hidden = graph.node("Gemm", [hidden, weights[f"{layer}.weight"], weights[f"{layer}.bias"]])
        hidden = graph.node("Relu", [hidden]) if layer < 4 else hidden
    harm, profile, components = PROJECTED
    for name, columns in ((harm, slice(0, 20)), (profile, slice(20, 40))):
        graph.node(
            "Gemm", [hidden, weights["5.weight"][:, columns], weights["5.bias"][columns]], name
        )
    graph.node(
        "Gemm", [graph.node("Concat", [hidden, standard], axis=1), axes, -centre @ axes], components
    )
    return graph.serialised({"embedding": np.float16}, PROJECTED)


def _whitening(covariance: np.ndarray, count: int) -> np.ndarray:
    """The main axes, scaled to unit variance."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes / np.sqrt(np.maximum(variances, 1e-9)))[:, ::-1][:, :count]
