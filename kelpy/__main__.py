import sys

from kelpy.cli import main

sys.exit(main())
