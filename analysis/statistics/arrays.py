"""Names for the kinds of array that the statistics pass around."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Texts = NDArray[np.str_]
