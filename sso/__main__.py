import sys

from sso.cli.main import main

sys.exit(main())
