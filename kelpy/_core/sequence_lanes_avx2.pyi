from kelpy._core.sequence_lanes import *  # noqa: F403
