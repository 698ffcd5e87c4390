import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from avalign.data.row_file import RowFile
from avalign.data.store import Store
from avalign.errors import StoreError
from tools.make_large_store import make_large_store

STATUS = Path("/proc/self/status")


@pytest.mark.skipif(not STATUS.exists(), reason="needs Linux's /proc")
def test_what_has_been_read_does_not_stay_in_memory(tmp_path):
    def resident_bytes():
        return 1024 * int(STATUS.read_text().partition("VmRSS:")[2].split()[0])

    make_large_store(tmp_path / "store", 200, ["word"] * 100)
    store, before = Store(tmp_path / "store"), resident_bytes()
    crops = (store.example(entry).lips.crops for entry in store.entries)
    read_bytes = sum(each.nbytes for each in crops if not each.any())
    assert read_bytes > 200e6 and resident_bytes() - before < read_bytes / 8


def test_rows_reach_every_thread_and_copy_and_a_cut_file_is_noticed(tmp_path):
    table = np.arange(60_000, dtype="<f4").reshape(-1, 3)
    table.tofile(tmp_path / "rows.bin")
    rows = RowFile(tmp_path / "rows.bin", np.dtype(("<f4", (3,))))
    spans = [slice(start, start + start % 999) for start in range(0, 19_000, 37)]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda span: np.array_equal(rows[span], table[span]), spans))
    assert pickle.loads(pickle.dumps(rows))[1:2].tolist() == [[3, 4, 5]]
    with pytest.raises(StoreError, match="damaged"):
        rows[19_999:20_001]


def test_a_format_2_store_of_features_opens():
    store = Store(Path(__file__).parents[1] / "formats/store_2")
    assert store.lips(store.entries[0]).crops.tolist() == [[n, n + 0.5] for n in range(5)]
