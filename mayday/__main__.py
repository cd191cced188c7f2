"""`python -m mayday`."""

import sys

from mayday.cli.main import main

sys.exit(main())
