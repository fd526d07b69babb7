"""The MPL compiler: source, tokens, tree, typed tree, instructions."""
