"""What `tolva train` adds to a model's folder. The model predicts without any of it."""

REPORT = "report"
PAGE = "report.html"
MEASURES = "measures.tsv"
PREDICTIONS = "predictions.tsv"
IMPORTANCES = "importances.json"
