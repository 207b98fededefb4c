"""The loaded models and references, and what this server offers to choose from."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tolva.errors import SetupError
from tolva.genomics.reader import GenomicReader
from tolva.inputs.options import InputOptions
from tolva.models.model import shipped_models
from tolva.prediction.predictor import Predictor
from tolva.reference import catalog
from tolva.reference.library import References
from tolva.web.refusals import RefusalError
from tolva.web.settings import Settings

log = logging.getLogger(__name__)


class Engine:
    """A model costs a few megabytes here. Its language model is loaded by the first new protein."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        home = settings.home
        self.default = self._load(settings.model)
        self.predictors = {self.default.model.folder.name: self.default}
        for name in shipped_models():
            if name not in self.predictors:
                try:
                    self.predictors[name] = self._load(name)
                except SetupError as error:
                    log.info("The model %s is not offered: %s", name, error)
        self.offline_references = References(replace(home, offline=True))
        self.assemblies: dict[str, dict[str, Any]] = {}
        """The input options of each, by name."""
        if settings.genome and settings.annotation:
            own = {"genome": settings.genome, "annotation": settings.annotation}
            self.assemblies[settings.genome.name] = own
        for reference in catalog.installed(home):
            if "genome" in reference.manifest.holds:
                name = reference.manifest.name
                self.assemblies[name] = {"assembly": name}

    def check_genome(self) -> None:
        """Indexes the operator's own files now, so that no user waits for it or is blamed."""
        genome, annotation = self.settings.genome, self.settings.annotation
        if genome and annotation:
            log.info("Reading %s and %s.", genome.name, annotation.name)
            options, home = InputOptions(genome, annotation), self.settings.home
            _ = GenomicReader(options, self.default.references, home=home).genes

    def predictor(self, model: str) -> Predictor:
        return self.predictors[_offered(model, self.predictors, "model")] if model else self.default

    def genome_options(self, assembly: str) -> dict[str, Any]:
        return self.assemblies[_offered(assembly, self.assemblies, "assembly")] if assembly else {}

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except SetupError as error:
            message = f"The server is not set up for this. {self.without_paths(str(error))}"
            raise RefusalError(message, status=503) from error

    def without_paths(self, text: str) -> str:
        """Users need not learn where the server keeps its files."""
        settings = self.settings
        for path in filter(None, (settings.genome, settings.annotation)):
            text = text.replace(str(path), path.name)
        if settings.scheduler:
            text = text.replace(settings.scheduler, "its address")
        return text.replace(f"{settings.home.root}{os.sep}", "")

    def _load(self, model: str) -> Predictor:
        home = self.settings.home
        return Predictor(model, home=home.root, offline=home.offline, threads=self.settings.threads)


def _offered(name: str, choices: dict, field: str) -> str:
    for choice in choices:
        if choice.lower() == name.strip().lower():
            return choice
    offered = ", ".join(choices) or "none"
    raise RefusalError(f"This server has no {field} of that name; it has {offered}.", field)
