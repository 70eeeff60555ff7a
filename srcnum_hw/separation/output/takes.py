"""The files of one transmitter: SigMF and perhaps a WAV for radio, a WAV for sound."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from srcnum_hw.errors import InputError, SrcnumError, needs_extra
from srcnum_hw.files import read_json, write_atomically
from srcnum_hw.frame import Frame
from srcnum_hw.recordings.writer import SigmfWriter
from srcnum_hw.separation.pieces import Piece
from srcnum_hw.types import Real

_OVERSAMPLING = 1.5
# Room for a voice channel, since a carrier may be all that there is at first.
_SLOWEST_RATE_HZ = 16e3


class _Wav:
    def __init__(self, path: Path, rate_hz: float, subtype: str) -> None:
        with needs_extra("audio", "Writing WAV files"):
            import soundfile
        self.path, self._failure = path, soundfile.SoundFileError
        try:
            self._file = soundfile.SoundFile(path, "w", round(rate_hz), 1, subtype)
        except self._failure as error:
            raise self._explained(error) from error

    def write(self, sound: Real) -> None:
        try:
            self._file.write(sound)
        except self._failure as error:
            raise self._explained(error) from error

    def close(self) -> None:
        self._file.close()

    def _explained(self, error: Exception) -> SrcnumError:
        return SrcnumError(
            f"Cannot write {self.path}: {error} Check the folder and its free space."
        )


class SoundTake:
    """One source of a real-valued mixture, as a floating-point WAV in step with the input."""

    def __init__(self, stem: Path, first: Piece) -> None:
        self.paths = [stem.with_name(f"{stem.name}.wav")]
        self._wav = _Wav(self.paths[0], first.segment.frame.sample_rate_hz or 1, "FLOAT")
        self._position = 0

    def fits(self, piece: Piece) -> bool:
        return True

    def write(self, piece: Piece) -> None:
        samples = piece.samples().real
        for start in range(self._position, piece.start, samples.size):
            self._wav.write(np.zeros(min(samples.size, piece.start - start)))
        self._wav.write(samples)
        self._position = piece.start + samples.size

    def close(self) -> None:
        self._wav.close()


class RadioTake:
    """One transmitter, moved to baseband and decimated to suit its `first` piece.

    Time off the air is left out. Each return starts a capture that says when it was.
    """

    def __init__(self, stem: Path, first: Piece, audio: str | None) -> None:
        self._transmitter, segment = first.transmitter, first.segment
        (low, high), rate_hz = first.extraction.edges, segment.frame.sample_rate_hz
        needed = max(_OVERSAMPLING * (high - low), _SLOWEST_RATE_HZ / rate_hz if rate_hz else 0)
        self._decimation = 2 ** int(np.log2(np.clip(1 / needed, 1, segment.guard)))
        steps = round((low + high) / 2 * segment.guard) if self._decimation > 1 else 0
        self._center = steps / segment.guard
        self._rate_hz = rate_hz and rate_hz / self._decimation
        self._center_hz = (
            (segment.frame.center_hz or 0) + self._center * rate_hz if rate_hz else None
        )
        self._writer = SigmfWriter(stem, overwrite=True, fields=self._fields())
        self.paths = [self._writer.meta_path, self._writer.data_path]
        self._end, self._mixed = first.start, list[dict[str, Any]]()
        self._wav = None
        if audio is not None:
            from srcnum_hw.separation.output.audio import Demodulator

            if not rate_hz:
                raise InputError("--audio needs the sample rate. Give it with --rate.")
            self._demodulate = Demodulator(
                audio, rate_hz / self._decimation, (high - low) * rate_hz
            )
            self.paths.append(stem.with_name(f"{stem.name}.wav"))
            self._wav = _Wav(self.paths[-1], self._demodulate.rate_hz, "PCM_16")

    def fits(self, piece: Piece) -> bool:
        """Whether the recording's rate and frequency still hold the whole transmitter."""
        reach = max(abs(edge - self._center) for edge in piece.extraction.edges)
        # A faint or mixed piece has edges that are mostly noise.
        doubtful = piece.extraction.problem is not None or piece.extraction.quality_db < 3
        inside = reach <= 0.5 / self._decimation or self._decimation == 1 or doubtful
        return inside and piece.segment.guard >= self._decimation

    def write(self, piece: Piece) -> None:
        iq, segment = piece.samples(self._center, self._decimation), piece.segment
        time_s, rate_hz = segment.frame.time_s, segment.frame.sample_rate_hz
        if time_s is not None and rate_hz:
            time_s += segment.kept.start / rate_hz
        resumes = self._writer.n_samples and (piece.start != self._end or not segment.kept.start)
        if piece.extraction.problem:
            self._mark_mixed(iq.size, piece.extraction.problem)
        flags = ("gap",) if resumes else ()
        self._writer.write(Frame(iq[None], self._rate_hz, self._center_hz, time_s, flags=flags))
        self._end = segment.start + segment.kept.stop
        if self._wav is not None:
            self._wav.write(self._demodulate(iq))

    def close(self) -> None:
        """Close the files, and record what is known of the transmitter by now."""
        self._writer.close()
        if self._wav is not None:
            self._wav.close()
        if self._writer.n_samples:
            document = read_json(self._writer.meta_path, "SigMF metadata")
            document["global"] |= self._fields()
            document["annotations"] = self._mixed
            write_atomically(self._writer.meta_path, json.dumps(document, indent=2).encode())

    def _mark_mixed(self, n_samples: int, problem: str) -> None:
        start, last = self._writer.n_samples, self._mixed[-1] if self._mixed else None
        if last and last["core:sample_start"] + last["core:sample_count"] == start:
            last["core:sample_count"] += n_samples
        else:
            place = {"core:sample_start": start, "core:sample_count": n_samples}
            self._mixed.append(place | {"core:label": "mixture", "core:comment": problem})

    def _fields(self) -> dict[str, Any]:
        transmitter = self._transmitter
        mixture = f"A mixture for {transmitter.mixed_share:.0%} of the time: {transmitter.problem}."
        fields = {
            "core:description": "One separated transmitter." if transmitter.separated else mixture,
            "srcnum:separated": transmitter.separated,
            "srcnum:quality_db": round(transmitter.quality_db, 1),
            "srcnum:width_hz": transmitter.width_hz,
            "srcnum:decimation": self._decimation,
            "srcnum:shift": self._center,
        }
        return {key: value for key, value in fields.items() if value is not None}
