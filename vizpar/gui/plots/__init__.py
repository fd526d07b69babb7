"""The plot kit, on pyqtgraph."""
