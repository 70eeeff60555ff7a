"""Writes frames as SigMF, such that the files on disk open at every moment."""

import json
import time
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Any, Self

import numpy as np

from srcnum_hw import __version__
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError, SrcnumError
from srcnum_hw.files import MAX_DOCUMENT_BYTES, write_atomically
from srcnum_hw.frame import Frame
from srcnum_hw.recordings.datatypes import datatype_name
from srcnum_hw.recordings.formats.sigmf.captures import FORMAT_VERSION
from srcnum_hw.recordings.formats.sigmf.files import DATA, META

_BLOCK_SAMPLES = 2**14
_TIME_TOLERANCE_S = 1e-10
_EXTENSIONS = {"spatial": "1.1.0", "srcnum": f"{FORMAT_VERSION}.0.0"}


class SigmfWriter:
    """Appends frames to NAME.sigmf-data and describes them in NAME.sigmf-meta.

    Reading the files gives the same frames again. Nothing is created or replaced before the first
    frame, and the metadata is replaced atomically before the samples that it describes are written.

    Args:
        path: NAME, with or without a SigMF extension.
        fields: More keys for the `global` object, such as `core:hw`. It is read at each write.

    Attributes:
        n_samples: Written so far, per channel.
    """

    def __init__(
        self, path: str | Path, *, overwrite: bool = False, fields: dict[str, Any] | None = None
    ) -> None:
        path = Path(path)
        name = path.stem if path.suffix.lower() in (META, DATA, ".sigmf") else path.name
        if name in ("", "..") or path.is_dir():
            raise InputError(f"{path} is a folder. Give a name for the recording inside it.")
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Create it, or check the path.")
        self.meta_path, self.data_path = path.with_name(name + META), path.with_name(name + DATA)
        for existing in filter(Path.exists, (self.meta_path, self.data_path)):
            if not overwrite:
                raise InputError(f"{existing} exists. Choose another name, or give --overwrite.")
        self.n_samples = 0
        self._overwrite, self._fields = overwrite, {} if fields is None else fields
        self._file: FileIO | None = None
        self._stream: dict[str, Any] = {}
        self._captures: list[dict[str, Any]] = []
        self._calibrations: dict[Calibration, dict[str, Any]] = {}
        self._conditions: dict[str, Any] = {}
        self._instant_bytes = 1
        self._origin_s = 0.0

    @property
    def n_bytes(self) -> int:
        return self.n_samples * self._instant_bytes

    def write(self, frame: Frame) -> None:
        """Append a frame. Its channels, rate and sample format must be those of the first."""
        if self._file is None:
            self._file = self._begin(frame)
        elif _stream_fields(frame) != self._stream:
            raise SrcnumError(
                f"The channels, sample rate or sample type changed, which {self.meta_path} cannot "
                "hold. What came before is saved; start another recording."
            )
        before = self.n_samples
        try:
            self._describe(frame)
            for start in range(0, frame.n_samples, _BLOCK_SAMPLES):
                numbers = frame.sample_format.encode(frame.iq[:, start : start + _BLOCK_SAMPLES])
                instants = np.ascontiguousarray(numbers.view(f"V{2 * numbers.itemsize}").T)
                rest = instants.view(np.uint8).ravel()
                while rest.size:
                    rest = rest[self._file.write(rest.data) :]
                self.n_samples += len(instants)
        except KeyboardInterrupt:
            self.n_samples = before
            raise
        except OSError as error:
            raise SrcnumError(
                f"Cannot write {self.data_path}: {error.strerror}. The first {self.n_samples} "
                "samples are saved. Free some space, or record to another disk."
            ) from error

    def close(self) -> None:
        """Cut off any half-written block. Files with no samples are removed."""
        if self._file is None or self._file.closed:
            return
        with self._file:
            self._file.truncate(self.n_bytes)
        if not self.n_samples:
            self.data_path.unlink(missing_ok=True)
            self.meta_path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _begin(self, frame: Frame) -> FileIO:
        self._stream = _stream_fields(frame)
        self._instant_bytes = 2 * frame.n_channels * np.dtype(frame.sample_format.dtype).itemsize
        length_s = frame.n_samples / frame.sample_rate_hz if frame.sample_rate_hz else 0
        self._origin_s = time.time() - (frame.time_s or 0) - length_s
        return FileIO(self.data_path, "w" if self._overwrite else "x")

    def _describe(self, frame: Frame) -> None:
        """Start a capture, unless the frame simply continues the last one."""
        conditions, rate_hz = self._conditions_of(frame), frame.sample_rate_hz
        last = self._captures[-1] if self._captures else {}
        since = self.n_samples - last.get("core:sample_start", 0)
        index = last.get("core:global_index", 0) + since
        capture = {"core:sample_start": self.n_samples, "core:global_index": index}
        breaks = not last or "gap" in frame.flags
        if rate_hz and frame.time_s is not None:
            expected_s = last.get("srcnum:time_s", (index - since) / rate_hz) + since / rate_hz
            if breaks:
                index = capture["core:global_index"] = max(round(frame.time_s * rate_hz), index)
            if frame.time_s != index / rate_hz:
                capture["srcnum:time_s"] = frame.time_s
            breaks |= abs(frame.time_s - expected_s) > _TIME_TOLERANCE_S
            moment = datetime.fromtimestamp(self._origin_s + frame.time_s, UTC)
            capture["core:datetime"] = moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if breaks or conditions != self._conditions:
            self._conditions = conditions
            self._captures.append(capture | conditions | {"srcnum:flags": list(frame.flags)})
            self._write_metadata()

    def _conditions_of(self, frame: Frame) -> dict[str, Any]:
        choice = None
        if frame.calibration is not None:
            if frame.calibration not in self._calibrations:
                self._calibrations[frame.calibration] = frame.calibration.to_dict()
            choice = list(self._calibrations).index(frame.calibration)
        points = frame.array and [{"point": [x, y, 0.0]} for x, y in frame.array.positions_m]
        conditions = {
            "core:frequency": frame.center_hz,
            "spatial:element_geometry": points,
            "srcnum:frame_samples": frame.n_samples,
            "srcnum:gain_db": frame.gain_db,
            "srcnum:phase_aligned": frame.phase_aligned,
            "srcnum:calibration": choice,
            "srcnum:flags": [flag for flag in frame.flags if flag != "gap"],
        }
        return {key: value for key, value in conditions.items() if value is not None}

    def _write_metadata(self) -> None:
        top = self._stream | {"srcnum:calibrations": [*self._calibrations.values()]} | self._fields
        document = {"global": top, "captures": self._captures, "annotations": []}
        # Indenting is slow, and this runs again at each gap.
        text = json.dumps(document, indent=2 if len(self._captures) < 20 else None, default=float)
        if len(text) >= MAX_DOCUMENT_BYTES:
            raise SrcnumError(
                f"{self.meta_path} has reached {MAX_DOCUMENT_BYTES // 2**20} MiB, the limit. "
                "What came before is saved; start another recording."
            )
        write_atomically(self.meta_path, f"{text}\n".encode())


def _stream_fields(frame: Frame) -> dict[str, Any]:
    """The keys that hold for a whole recording."""
    rate = {"core:sample_rate": frame.sample_rate_hz} if frame.sample_rate_hz else {}
    return {
        "core:version": "1.2.5",
        "core:datatype": datatype_name(np.dtype(frame.sample_format.dtype)),
        "core:num_channels": frame.n_channels,
        **rate,
        "core:recorder": f"srcnum-hw {__version__}",
        "core:extensions": [
            {"name": name, "version": version, "optional": True}
            for name, version in _EXTENSIONS.items()
        ],
        "spatial:num_elements": frame.n_channels,
        "spatial:channel_index": 0,
        "srcnum:format_version": FORMAT_VERSION,
        "srcnum:zero": frame.sample_format.zero,
        "srcnum:full_scale": frame.sample_format.full_scale,
    }
