import sys

from memvouch_cli.main import main

sys.exit(main())
