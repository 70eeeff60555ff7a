"""The check of a Kraken server. It only listens, and leaves as the driver does."""

import time
from contextlib import closing

from srcnum_hw.devices.base import Settings
from srcnum_hw.devices.kraken.discovery import (
    THIS_HOST,
    NoServerError,
    Search,
    parse_address,
    server_openers,
)
from srcnum_hw.devices.kraken.feed import Feed
from srcnum_hw.doctor.finding import Finding
from srcnum_hw.errors import DeviceError
from srcnum_hw.units import format_hz

_LISTEN_S = 4.0


def kraken_server(address: str | None) -> Finding:
    host, port = (THIS_HOST, None) if address is None else parse_address(address)
    try:
        with closing(Feed(Search(Settings(), server_openers(host, port)))) as feed:
            return _listen(feed)
    except DeviceError as error:
        if isinstance(error, NoServerError) and address is None:
            return Finding("note", "None runs on this computer. Give --address to check another.")
        return Finding("problem", str(error))


def _listen(feed: Feed) -> Finding:
    while (route := feed.route) is None:
        feed.wait()
    deadline_s = time.monotonic() + _LISTEN_S
    while (block := feed.take()) is None:
        if time.monotonic() > deadline_s:
            reason = route.status or "Try again in a minute."
            return Finding("note", f"{route.name} has no samples to count yet. {reason}")
        feed.wait()
    return Finding(
        "ok",
        f"{route.name} sends {len(block.raw)} calibrated channels at "
        f"{format_hz(block.like.center_hz or 0)}.",
    )
