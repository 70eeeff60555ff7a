"""What streaming from a Pluto costs: the driver against pyadi-iio's own `rx`, on the emulator."""

import time

import adi
import numpy as np

from srcnum_hw import open_device
from srcnum_hw.emulators.pluto.server import PlutoEmulator
from srcnum_hw.simulation.scene import Emitter, make_scene

RATE_HZ, SECONDS = 1e6, 2


def core_share(read, frame_samples):
    """The reading thread's CPU time over the time that the samples span."""
    n_frames = round(SECONDS * RATE_HZ / frame_samples)
    read()
    start_s = time.thread_time()
    for _ in range(n_frames):
        read()
    return (time.thread_time() - start_s) * RATE_HZ / (n_frames * frame_samples)


def with_pyadi(uri, frame_samples):
    sdr = adi.ad9361(uri=uri)
    sdr.rx_buffer_size = frame_samples
    try:
        return core_share(lambda: np.array(sdr.rx(), np.complex64) / 2048, frame_samples)
    finally:
        sdr.rx_destroy_buffer()


def main():
    for frame_samples in (4096, 262144):
        with PlutoEmulator(make_scene(Emitter(), n_channels=2)) as emulator:
            uri = f"ip:{emulator.address}"
            with open_device("pluto", address=uri, rate=RATE_HZ, frame=frame_samples) as radio:
                ours = core_share(radio.read, frame_samples)
            theirs = with_pyadi(uri, frame_samples)
        print(
            f"2 x 1 MS/s in frames of {frame_samples}: {ours:.1%} of a core, "
            f"{theirs / ours:.1f} times less than pyadi-iio's rx"
        )


if __name__ == "__main__":
    main()
