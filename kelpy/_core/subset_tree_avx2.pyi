from kelpy._core.subset_tree import *  # noqa: F403
