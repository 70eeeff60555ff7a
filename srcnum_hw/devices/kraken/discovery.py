"""Finds a KrakenSDR: through krakensdr_suite, through Heimdall v1, or on USB, in that order."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from srcnum_hw.devices.base import Settings
from srcnum_hw.devices.kraken.driver import Kraken
from srcnum_hw.devices.kraken.heimdall import FIRST_REQUEST, GOODBYE, HeimdallRoute, pack_command
from srcnum_hw.devices.kraken.heimdall_format import SYNC_WORD
from srcnum_hw.devices.kraken.link import Endpoint, Link, NotListeningError
from srcnum_hw.devices.kraken.route import Route
from srcnum_hw.devices.kraken.server import ServerRoute, await_answer
from srcnum_hw.devices.kraken.suite import SuiteRoute
from srcnum_hw.devices.kraken.suite_format import MAGIC
from srcnum_hw.devices.kraken.tuning import check_gain
from srcnum_hw.devices.kraken.usb import UsbRoute
from srcnum_hw.errors import DeviceError, DeviceLostError, InputError, SrcnumError

THIS_HOST = "127.0.0.1"
SUITE_PORT, HEIMDALL_PORT = 8091, 5000

_LISTEN_S = 0.6
_REOPEN_S = 0.6
_GREETING_S = 8.0

_Opener = Callable[[Settings, threading.Event], Route]


class NoServerError(DeviceError):
    """Nothing listens on any port that was tried."""


def create(settings: Settings) -> Kraken:
    """A KrakenSDR that finds its route when it first connects."""
    check_gain(settings)
    return Kraken(settings, Search(settings, _openers(settings.address)))


def server_openers(host: str, port: int | None = None) -> list[_Opener]:
    """Functions that each try one data port on `host`: the one given, or else the usual two."""
    ports = [SUITE_PORT, HEIMDALL_PORT] if port is None else [port]
    return [partial(_open_server, Endpoint(host, each)) for each in ports]


def parse_address(address: str) -> tuple[str, int | None]:
    """Split HOST[:PORT]."""
    try:
        parts = urlsplit(f"//{address.strip()}")
        if parts.hostname and parts.netloc == address.strip() and parts.port not in (0, 65535):
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"{address!r} is not a KrakenSDR's address. Give HOST, HOST:DATA_PORT or usb.")


@dataclass
class Search:
    """Tries each opener, then keeps to the one that worked.

    Taking the tuners on USB while a lost server restarts would stop it from ever coming back.
    """

    settings: Settings
    openers: list[_Opener]

    def __call__(self, leaving: threading.Event) -> Route:
        failures = []
        for opener in self.openers:
            try:
                route = opener(self.settings, leaving)
            except InputError:
                raise
            except SrcnumError as error:
                failures.append(error)
                if leaving.is_set():
                    break
            else:
                self.openers = [opener]
                return route
        reasons = " ".join(map(str, failures))
        if all(isinstance(failure, NotListeningError) for failure in failures):
            raise NoServerError(f"{reasons} Start the KrakenSDR's server, or check --address.")
        if len(failures) == 1:
            raise failures[0]
        raise DeviceError(
            "\n  ".join(["No KrakenSDR can be used.", *map(str, failures)])
            + "\nGive --address for a server on another computer, or run: srcnum-hw doctor"
        )


def _openers(address: str | None) -> list[_Opener]:
    if address is None:
        return [*server_openers(THIS_HOST), UsbRoute]
    if address.strip().lower() == "usb":
        return [UsbRoute]
    return server_openers(*parse_address(address))


def _open_server(endpoint: Endpoint, settings: Settings, leaving: threading.Event) -> ServerRoute:
    """Tell the protocol by who speaks first. The link is kept, as Heimdall serves one client."""
    link = _connect(endpoint)
    try:
        if endpoint.port == HEIMDALL_PORT or not link.has_data(_LISTEN_S):
            link.send(FIRST_REQUEST)
        if not await_answer(link, _GREETING_S, leaving):
            raise DeviceError(
                f"{endpoint} accepts a connection but sends nothing. If it is Heimdall, which "
                "serves one client at a time, close the other client."
            )
        try:
            marker = link.find(MAGIC, SYNC_WORD)
        except DeviceLostError as error:
            raise DeviceLostError(
                f"{error} No KrakenSDR frame came from it: check that it is the data port."
            ) from error
    except BaseException:
        link.say_goodbye(GOODBYE)
        raise
    return (SuiteRoute if marker == MAGIC else HeimdallRoute)(link, settings, leaving)


def _connect(endpoint: Endpoint) -> Link:
    if endpoint.port == SUITE_PORT:
        return Link(endpoint)
    try:
        return Link(endpoint, _REOPEN_S)
    except NotListeningError as error:
        if not isinstance(error.__cause__, ConnectionRefusedError):
            raise
        try:
            Link(endpoint.control).say_goodbye(pack_command(b"EXIT"))
        except NotListeningError:
            raise error from None
    raise DeviceError(
        f"{endpoint} is closed but {endpoint.control} is open, as when Heimdall feeds only its own "
        "DoA app. Set out_data_iface_type = eth under [data_interface] in daq_chain_config.ini, "
        "and restart Heimdall without the DoA app."
    )
