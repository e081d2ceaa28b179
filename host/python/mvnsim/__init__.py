"""Monte Carlo for the multivariate normal, on a GPU or the CPU.

>>> import mvnsim
>>> normal = mvnsim.Normal([0, 5], [[2, 1], [1, 2]])
>>> x = normal.sample(1000, seed=7)
>>> x.shape, normal.logpdf(x).shape
((1000, 2), (1000,))
"""

from mvnsim import _core
from mvnsim._core import CheckFailed, DeviceError, DeviceUnavailable, Error
from mvnsim._device_array import DeviceArray
from mvnsim._normal import Normal
from mvnsim._results import CltRates, CltSize, CltStudy, Estimate, Histogram, Moments, Power, SampleStatistics
from mvnsim._seeds import Generator
from mvnsim._settings import devices, num_threads, set_num_threads
from mvnsim._studies import clt_study, moments
from mvnsim._wishart import InverseWishart, Wishart

__version__: str = _core.version
stream_version: int = _core.stream_version

__all__ = [
    "CheckFailed",
    "CltRates",
    "CltSize",
    "CltStudy",
    "DeviceArray",
    "DeviceError",
    "DeviceUnavailable",
    "Error",
    "Estimate",
    "Generator",
    "Histogram",
    "InverseWishart",
    "Moments",
    "Normal",
    "Power",
    "SampleStatistics",
    "Wishart",
    "clt_study",
    "devices",
    "moments",
    "num_threads",
    "set_num_threads",
    "stream_version",
]

# Pickles and messages use the public names, which stay when the private modules change.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
