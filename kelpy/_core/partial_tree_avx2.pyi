from kelpy._core.partial_tree import *  # noqa: F403
