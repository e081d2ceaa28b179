"""The arrays that go in and out."""

import ctypes
import gc
import tracemalloc

import mvnsim
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

COV = np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]])
POINTS = np.arange(24).reshape(8, 3) % 5
EXPECTED = stats.multivariate_normal([1, 2, 3], COV).logpdf(POINTS)


def unaligned(values):
    array = np.ndarray(values.shape, np.float64, bytearray(values.size * 8 + 1), offset=1)
    array[...] = values
    return array


def in_records(values):
    records = np.zeros(values.shape, [("flag", "i4"), ("value", "f8")])
    records["value"] = values
    return records["value"]


FORMS = {
    "list": np.ndarray.tolist,
    "fortran": lambda a: np.asfortranarray(a, float),
    "reversed": lambda a: a[::-1, ::-1].astype(float)[::-1, ::-1],
    "strided": lambda a: np.repeat(a, 2, 1).astype(float)[:, ::2],
    "big-endian": lambda a: a.astype(">f8"),
    "uint8": lambda a: a.astype(np.uint8),
    "float16": lambda a: a.astype(np.float16),
    "longdouble": lambda a: a.astype(np.longdouble),
    "object": lambda a: a.astype(object),
    "unaligned": unaligned,
    "record field": in_records,
    "read-only": lambda a: np.broadcast_to(a.astype(float), a.shape),
    "masked": np.ma.array,
    "DataFrame": pd.DataFrame,
    "nullable DataFrame": lambda a: pd.DataFrame(a).convert_dtypes(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_an_array_gives_the_same(device, form):
    normal = mvnsim.Normal((1, 2, 3), form(COV), device=device)

    assert_allclose(normal.logpdf(form(POINTS)), EXPECTED, rtol=1e-14)
    assert_allclose(mvnsim.moments(form(POINTS)).cov, np.cov(POINTS.T), rtol=1e-14)


def test_what_is_masked_or_missing_has_no_density():
    normal = mvnsim.Normal([1, 2, 3], COV)
    frame = pd.DataFrame(POINTS).convert_dtypes()
    frame.iloc[0, 0] = pd.NA

    for points in (frame, np.ma.masked_array(POINTS, np.arange(24).reshape(8, 3) == 0)):
        assert_allclose(normal.logpdf(points), [np.nan, *EXPECTED[1:]])


def test_pandas_objects_are_matched_by_name():
    cov = pd.DataFrame(COV, list("abc"), list("abc")).loc[list("cab")]
    normal = mvnsim.Normal(pd.Series({"c": 3, "a": 1, "b": 2}), cov)
    points = pd.DataFrame(POINTS, columns=list("abc")).assign(label="x")[["label", "b", "c", "a"]]

    assert normal.names == ("a", "b", "c")
    assert_allclose(normal.logpdf(points), EXPECTED)
    assert normal.logpdf(points.iloc[0]) == pytest.approx(EXPECTED[0])
    with pytest.raises(ValueError, match=r"lacks \['c'\]"):
        normal.logpdf(points.rename(columns={"c": "d"}))


def test_integer_labels_are_matched_too_and_doubtful_ones_refused():
    frame, mean, cov = pd.DataFrame(POINTS), pd.Series([1, 2, 3]), pd.DataFrame(COV)
    named = mvnsim.Normal(mean.set_axis(list("abc"))[["c", "a", "b"]], pd.DataFrame(COV, list("abc")))
    rows = frame.set_axis(list("abc"), axis=1)[["b", "c", "a"]]

    assert_allclose(mvnsim.Normal(mean, cov.loc[[2, 0, 1], [2, 0, 1]]).logpdf(frame), EXPECTED)
    assert_allclose(mvnsim.Normal(mean[[2, 0, 1]], cov).logpdf(frame[[1, 2, 0]]), EXPECTED)
    assert_allclose(named.logpdf([row for _, row in rows.iterrows()]), EXPECTED)
    assert_allclose(named.logpdf(frame), EXPECTED)
    with pytest.raises(ValueError, match="lacks"):
        named.logpdf(rows.rename(columns=str.upper))
    with pytest.raises(ValueError, match="'a' stands twice"):
        named.logpdf(rows[["a", "a", "b", "c"]])


def test_numbers_are_judged_at_the_precision_of_their_coarsest_column():
    plane = mvnsim.Normal([1000, 0, 0], COV[:, :2] @ COV[:2])
    matrix = np.float32(COV)
    matrix[0, 1] = np.nextafter(matrix[0, 1], 2)

    assert np.isfinite(plane.logpdf(pd.DataFrame(plane.sample(50, seed=1)).astype({0: "Float32"}))).all()
    assert mvnsim.Wishart(5, COV).logpdf(matrix) == pytest.approx(stats.wishart(5, COV).logpdf(COV))


def test_arrays_of_the_right_type_are_not_copied():
    normal, x, out = mvnsim.Normal(None, COV), np.zeros((3, 200_000)).T, np.empty(400_000)[::2]
    tracemalloc.start()

    normal.sample(seed=1, out=x)
    normal.logpdf(x, out=out)
    mvnsim.moments(x[::-1])

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    assert_array_equal(out, normal.logpdf(normal.sample(200_000, seed=1)))


def test_out_is_filled_in_place():
    normal, wide = mvnsim.Normal(None, COV), np.zeros((2, 5, 7))
    out = wide[..., 1:7:2]

    assert normal.sample((2, 5), seed=1, out=out) is out
    assert_array_equal(wide[..., 1:7:2].reshape(10, 3), normal.sample(10, seed=1))
    assert not wide[..., ::2].any()


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((4, 3), np.float32),
        np.zeros((4, 3), int),
        np.zeros((4, 3), ">f8"),
        np.zeros((5, 3)),
        np.broadcast_to(np.zeros(3), (4, 3)),
        np.lib.stride_tricks.as_strided(np.zeros(6), (4, 3), (8, 8)),
        unaligned(np.zeros((4, 3))),
        in_records(np.zeros((4, 3))),
        [[0.0] * 3] * 4,
        pd.DataFrame(np.zeros((4, 3))),
    ],
    ids=range(10),
)
def test_an_out_that_would_need_a_copy_is_refused_and_untouched(out):
    generator = mvnsim.Generator(1)

    with pytest.raises((TypeError, ValueError), match="out"):
        mvnsim.Normal(None, COV).sample(4, seed=generator, out=out)

    assert not np.any(out)
    assert generator.position == 0


def test_out_cannot_overlap_the_points_or_skip_between_axes():
    normal, x = mvnsim.Normal(None, COV), np.ones((4, 4, 3))

    with pytest.raises(ValueError, match="share memory"):
        normal.logpdf(x[0], out=x[0, :, 0])
    with pytest.raises(ValueError, match="never copied silently"):
        normal.sample(out=x[:, :2])


def test_results_outlive_their_distribution():
    factor = mvnsim.Normal(None, 4 * np.eye(300)).factor
    gc.collect()
    mvnsim.Normal(None, np.eye(300))

    assert_array_equal(factor, 2 * np.eye(300))


class Foreign:
    """Another library's array on a card, from before DLPack 1.0. It notes the streams that it is asked for."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream)


def address_of(array):
    capsule = array.__dlpack__(stream=-1)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.c_void_p.from_address(pointer_in(capsule, b"dltensor")).value


def test_arrays_on_a_card_stay_there_and_follow_the_stream_protocol(card):
    normal = mvnsim.Normal(None, COV, device=card)
    points, out = Foreign(normal.sample(50, seed=1)), Foreign(normal.logpdf(normal.sample(50)))
    address = address_of(out.array)
    per_thread_stream = 2

    assert normal.logpdf(points, out=out) is out
    values = normal.logpdf(points, stream=per_thread_stream)

    assert (points.streams, out.streams) == ([1, per_thread_stream], [1])
    assert (values.__dlpack_device__(), values.device, address_of(out.array)) == ((2, 0), normal.device, address)
    assert_array_equal(values, out.array)
    assert_array_equal(values, normal.to("cpu").logpdf(points.array.numpy()))


def test_a_result_on_one_stream_is_ready_for_a_consumer_on_another(card):
    normal = mvnsim.Normal(None, COV, device=card)

    # The emulated device leaves work undone until its own stream is waited for.
    found = mvnsim.moments(normal.sample(50, seed=1, stream=2))

    assert_allclose(found.cov, np.cov(np.asarray(normal.sample(50, seed=1)).T))


def test_the_device_is_where_the_parameters_are_and_is_never_left_silently(card):
    cov = mvnsim.Wishart(5, COV, device=card).sample((), seed=1)
    normal = mvnsim.Normal(None, cov)

    assert normal.device == cov.device != "cpu"
    assert_array_equal(normal.cov, cov)
    with pytest.raises(ValueError, match="but the distribution is on cpu"):
        normal.to("cpu").logpdf(normal.sample(2))
    with pytest.raises(ValueError, match="out is on cpu"):
        normal.sample(out=np.empty((2, 3)))
    with pytest.raises(TypeError, match="must hold float32"):
        mvnsim.Normal(None, cov, "float32").logpdf(normal.sample(2))
