"""Closed-form matting (Levin, Lischinski and Weiss, 2008), with a guess at every pixel.

In each 3 x 3 window, opacity should be an affine function of colour.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from sanet.io.picture import Floats, Pixels

RIDGE = 3e-7
STEPS = 60


def solve_alpha(colour: Floats, unknown: Pixels, guess: Floats, trust: Floats) -> Floats:
    """Opacity (H, W) for `colour` (H, W, 3): near `guess` where `unknown`, and it elsewhere."""
    windows, free = _list_windows(unknown), np.flatnonzero(unknown)
    alpha = np.where(unknown, 0, guess).ravel()
    fits = _fit_affine(colour.reshape(-1, 3), windows)
    own, trust, start = fits[:, free], trust.ravel()[free], guess.ravel()[free]
    counts = np.bincount(windows.ravel(), minlength=alpha.size)[free].astype(np.float32)
    system = (sparse.diags_array(counts + trust) - own.T @ own).tocsr()
    wanted = own.T @ (fits @ alpha) + trust * start
    scaling = sparse.diags_array(1 / system.diagonal())
    alpha[free] = cg(system, wanted, start, rtol=1e-5, maxiter=STEPS, M=scaling)[0]
    return alpha.reshape(unknown.shape).clip(0, 1)


def _list_windows(unknown: Pixels) -> Pixels:
    """(N, 9): the pixels of each window that holds an unknown one."""
    centres = cv2.dilate(unknown.astype(np.uint8), np.ones((3, 3), np.uint8))
    centres[[0, -1]] = centres[:, [0, -1]] = 0
    offsets = np.add.outer(np.arange(-1, 2) * unknown.shape[1], np.arange(-1, 2)).ravel()
    return np.add.outer(np.flatnonzero(centres), offsets).astype(np.int32)


def _fit_affine(colours: Floats, windows: Pixels) -> sparse.csr_array:
    """(4 N, pixels): for each window, an orthonormal basis of what its colours can explain.

    Three more coordinates carry the ridge through Gram and Schmidt's process.
    """
    basis = np.zeros((4, len(windows), 12), np.float32)
    basis[0, :, :9] = 1 / 3
    for channel, vector in enumerate(basis[1:]):
        vector[:, :9], vector[:, 9 + channel] = colours[windows, channel], RIDGE**0.5
        for earlier in basis[: channel + 1]:
            vector -= np.einsum("ij,ij->i", vector, earlier)[:, None] * earlier
        vector /= np.sqrt(np.einsum("ij,ij->i", vector, vector))[:, None]
    starts = np.arange(0, 4 * windows.size + 1, 9, dtype=np.int32)
    entries = basis[..., :9].ravel(), np.tile(windows.ravel(), 4), starts
    return sparse.csr_array(entries, shape=(4 * len(windows), len(colours)))
