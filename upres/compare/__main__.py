"""`python -m upres.compare` is upres-compare."""

import sys

from .cli import main

sys.exit(main())
