"""`python -m upres_farm` is the same as `upres-farm`."""

import sys

from .cli import main

sys.exit(main())
