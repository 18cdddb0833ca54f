import sys

from lookalike_gui.app import main

sys.exit(main())
