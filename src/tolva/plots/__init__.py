"""Figures, each defined once as a Plotly figure. They need the `plots` extra."""
