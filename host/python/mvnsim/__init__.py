"""Monte Carlo for the multivariate normal, on a GPU or the CPU.

>>> import mvnsim
>>> normal = mvnsim.Normal([0, 5], [[2, 1], [1, 2]])
>>> x = normal.sample(1000, seed=7)
>>> x.shape, normal.logpdf(x).shape
((1000, 2), (1000,))
"""

from mvnsim import _core
from mvnsim._algebra import Conditionals, Ellipsoid, Independence, Regression
from mvnsim._batch import NormalBatch
from mvnsim._components import PrincipalComponents, pca
from mvnsim._core import CheckFailed, DeviceError, DeviceUnavailable, Error
from mvnsim._device_array import DeviceArray
from mvnsim._diagnostics import Normality, NormalityTest, Outliers, normality, outliers, qq_correlation
from mvnsim._estimates import Average, Probability, Risk
from mvnsim._fit import Fit, MeanTest, fit, hotelling, independence
from mvnsim._low_rank import LowRankNormal
from mvnsim._normal import Normal
from mvnsim._repair import Repair, repair
from mvnsim._results import CltRates, CltSize, CltStudy, Estimate, Histogram, Moments, Power, SampleStatistics
from mvnsim._seeds import Generator
from mvnsim._settings import devices, num_threads, set_num_threads
from mvnsim._student import StudentT
from mvnsim._studies import clt_study, moments
from mvnsim._transforms import BoxCox, box_cox, transform
from mvnsim._truncated import TruncatedNormal
from mvnsim._wishart import InverseWishart, Wishart

__version__: str = _core.version
stream_version: int = _core.stream_version

__all__ = [
    "Average",
    "BoxCox",
    "CheckFailed",
    "CltRates",
    "CltSize",
    "CltStudy",
    "Conditionals",
    "DeviceArray",
    "DeviceError",
    "DeviceUnavailable",
    "Ellipsoid",
    "Error",
    "Estimate",
    "Fit",
    "Generator",
    "Histogram",
    "Independence",
    "InverseWishart",
    "LowRankNormal",
    "MeanTest",
    "Moments",
    "Normal",
    "NormalBatch",
    "Normality",
    "NormalityTest",
    "Outliers",
    "Power",
    "PrincipalComponents",
    "Probability",
    "Regression",
    "Repair",
    "Risk",
    "SampleStatistics",
    "StudentT",
    "TruncatedNormal",
    "Wishart",
    "box_cox",
    "clt_study",
    "devices",
    "fit",
    "hotelling",
    "independence",
    "moments",
    "normality",
    "num_threads",
    "outliers",
    "pca",
    "qq_correlation",
    "repair",
    "set_num_threads",
    "stream_version",
    "transform",
]

# Pickles and messages use the public names, which stay when the private modules change.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
