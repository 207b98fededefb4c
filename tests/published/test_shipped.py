import subprocess
import sys

import numpy as np

from tests.support import example_sequence, fasta_text, relatives
from tolva import Predictor
from tolva.models.model import Model

KINASE = "M" + example_sequence()[400:]
ARGININE = 525 - 400  # the index of BTK's R525, which every relative keeps


def test_it_is_the_published_design_and_small_enough_to_ship():
    model = Model("pon-all")
    settings = model.manifest.settings
    assert settings["members"] == {"general": 200, "with_go": 200}
    assert [len(each) for each in settings["features"].values()] == [20, 20]
    assert sum(path.stat().st_size for path in model.folder.iterdir()) < 14e6


def test_it_answers_without_any_training_library_or_reference():
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["lightgbm", "xgboost", "sklearn", "aaindex", "torch"]))
import tolva
answer = tolva.predict("K:R126P", fasta={{"K": "{KINASE}"}}, model="pon-all", without="homologs")
print(*answer.select("status", "evidence").row(0))
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.stdout.split() == ["scored", "sequence"], finished.stderr


def test_conservation_raises_the_probability(tmp_path):
    family = relatives(KINASE, np.linspace(0.5, 0.9, 30), fixed={ARGININE})
    alignment = tmp_path / "family.fasta"
    alignment.write_text(fasta_text({"K": KINASE} | dict(enumerate(family))))
    predictor = Predictor("pon-all", msa=alignment)
    row = predictor.predict("K:R126P", fasta={"K": KINASE}, explain=True).row(0, named=True)
    assert row["effect_homologs"] > 0
    assert row["lower"] < row["probability"] < row["upper"]
