import logging

from tolva.web.logs import collecting_notes, log_discreetly


def test_errors_are_logged_without_their_text_and_notes_not_at_all(capsys, monkeypatch):
    for logger in (logging.getLogger(), logging.getLogger("tolva")):
        monkeypatch.setattr(logger, "handlers", [])
    log_discreetly()
    logging.captureWarnings(False)
    variant = "R28" + "C"
    with collecting_notes() as notes:
        logging.getLogger("tolva.reference").warning("Looking up %s", variant)
        try:
            raise ValueError(variant) from KeyError(variant)
        except ValueError:
            logging.getLogger("uvicorn.error").exception("It failed.")
    log = capsys.readouterr().err
    assert "ValueError" in log and "test_logs.py" in log and variant not in log
    assert notes == [f"Looking up {variant}"]
