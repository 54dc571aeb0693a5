"""Our int8 kernel against whole-number arithmetic, and against the library that it stands in for."""

import shutil

import pytest
import torch

from thinkaudit.inference.local import avx2, linear

pytestmark = pytest.mark.skipif(
    not (torch.cpu._is_avx2_supported() and shutil.which("gcc")), reason="needs AVX2 and gcc"
)


@pytest.fixture(autouse=True)
def seeded_and_built_by_gcc(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setenv("CC", "gcc")


def assert_exact(codes, rows):
    found = avx2.product(codes.to(torch.int8), torch.ones(len(codes)))(rows.float())
    assert torch.equal(found, (rows.long() @ codes.long().T).float())


@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 6, 7, 37])
def test_any_number_of_rows_is_exact(count):
    assert_exact(torch.randint(-63, 64, (48, 96)), torch.randint(-40, 41, (count, 96)))


@pytest.mark.parametrize("weight", [-63, 17, 32, 63])
def test_sums_on_both_sides_of_the_16_bit_limit_are_exact(weight):
    # Equal terms make a lane's sum as large as its norms allow.
    for activation in range(-127, 128):
        assert_exact(torch.full((16, 32), weight), torch.full((1, 32), activation))


def test_one_large_lane_among_small_ones_is_exact():
    for lane in range(4):
        for output, row in [(0, 0), (15, 5), (24, 6)]:
            codes, rows = torch.randint(-3, 4, (32, 64)), torch.randint(-3, 4, (7, 64))
            where = lane // 2, slice(None), lane % 2
            codes[output].view(2, 8, 2, 2)[where] = 63
            rows[row].view(2, 8, 2, 2)[where] = -127
            assert_exact(codes, rows)


def test_a_layer_has_the_same_bits_with_and_without_a_compiler(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    weight, bias, inputs = torch.randn(64, 4096), torch.randn(64), torch.randn(9, 4096)
    inputs[3, 7] = 500

    def output():
        layer = linear.Int8Linear(weight, bias, linear.Quantiser())
        return layer._product.__module__, layer(inputs)

    ours = output()
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(avx2, "_library", avx2._library.__wrapped__)
    fallback = output()
    assert (ours[0], fallback[0]) == (avx2.__name__, linear.__name__)
    assert torch.equal(ours[1], fallback[1])


@pytest.mark.parametrize(("shape", "fits"), [((16, 32), True), ((24, 32), False), ((16, 48), False)])
def test_only_whole_blocks_are_taken(shape, fits):
    assert avx2.can_multiply(torch.zeros(shape, dtype=torch.int8)) == fits
