"""The MasPar MP-1: laying networks on the array, loading it and reading it back."""
