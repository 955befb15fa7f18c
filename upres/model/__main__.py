"""`python -m upres.model` is `upres-model` in a checkout."""

from .cli import main

main()
