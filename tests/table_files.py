"""One table, as the bytes of each format."""

import gzip
import io

import numpy as np
import pandas as pd
from scipy.io import savemat

LOSSES = np.array([[0.25, 0.5], [0.75, 0.1], [1.0, 0.0]])
FRAME = pd.DataFrame(LOSSES, pd.date_range("2031-01-01", periods=3, name="day"), ["a", "β"])


def saved(save, *args, **options):
    save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


FILES = {
    "x.csv": FRAME.to_csv().encode(),
    "x.csv.gz": gzip.compress(FRAME.to_csv().encode(), mtime=0),
    "x.npy": saved(np.save, LOSSES),
    "x.mat": saved(savemat, {"L": LOSSES}),
    "packed.mat": saved(savemat, {"L": LOSSES, "title": "losses"}, do_compression=True),
    "old.mat": saved(savemat, {"L": LOSSES}, format="4"),
    "x.parquet": saved(FRAME.to_parquet),
    "x.xlsx": saved(FRAME.to_excel, engine="openpyxl"),
}
