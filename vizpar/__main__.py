"""`python -m vizpar` is the `vizpar` command."""

import sys

from vizpar.cli.main import main

sys.exit(main())
