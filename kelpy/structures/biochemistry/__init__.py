"""RDKit's and Biopython's objects as kelpy's structures. Neither library is imported until it is needed."""
