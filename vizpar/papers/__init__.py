"""The papers' figures, each beside ours."""
