"""`python -m seqcluster` is the `seqcluster` command."""

import sys

from seqcluster.cli import main

sys.exit(main())
